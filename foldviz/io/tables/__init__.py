"""From files, folders and data frames to named columns."""
