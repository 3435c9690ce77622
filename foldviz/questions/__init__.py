"""What can be asked of a study. Each answer is worked out once, and kept in its store."""
