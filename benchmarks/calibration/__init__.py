"""`make calibrate`: how often foldviz is right, on real activations and on seeds it never saw."""
