"""Hugging Face models: finding, loading and checking them, and running them on texts."""
