"""The Charts and Lab tabs."""
