"""Captured layers and results, kept on disk between runs."""
