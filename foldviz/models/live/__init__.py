"""Any torch module that the user has built, run on their own tensors."""
