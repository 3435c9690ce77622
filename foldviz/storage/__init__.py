"""The saved study."""
