"""The shape of a variable: the layer as a function of its value."""
