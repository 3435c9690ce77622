"""The questions that foldviz asks of one layer, put together from the numerics."""
