"""One small protocol for networks, and its kinds."""
