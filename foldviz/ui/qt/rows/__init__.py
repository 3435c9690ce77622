"""The table of rows, and what can be done with a selection."""
