"""Reading users' files, and keeping what was computed from them."""
