"""Charts, pictures of the 3-D view, animations and the report. No Qt."""
