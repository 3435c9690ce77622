"""Changing a layer and watching the answer: patches, steers, sweeps and tests of use."""
