"""Edits of a subspace, sweeps of them, and their controls."""
