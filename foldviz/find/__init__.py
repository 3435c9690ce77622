"""The searches for shapes: hidden ones in `hidden`, and those of ordered values in `manifolds`."""
