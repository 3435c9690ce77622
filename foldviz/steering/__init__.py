"""Moving rows along a variable's fitted shape, and watching the answer."""
