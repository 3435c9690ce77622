"""Projections, the search for a subspace, shapes, loops and linking."""
