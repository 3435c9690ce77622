"""Tables, labels, splits, stored activations and the activation cache."""
