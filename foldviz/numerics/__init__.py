"""Arithmetic on a layer that needs no model: probes, whitening, pursuit, frames and linking."""
