"""The τ slider and the model's outputs."""
