"""The 3-D view, with its controls and live text."""
