"""Arrays in memory or on disk, and how stored activations are laid out."""
