"""Choosing a model; opening, saving and exporting."""
