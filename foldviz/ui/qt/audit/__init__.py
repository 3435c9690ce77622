"""The audit grid and the finding."""
