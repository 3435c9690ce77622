"""One file for each kind of manifold."""
