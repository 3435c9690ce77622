"""The corpus generator, training recipes and experiments."""
