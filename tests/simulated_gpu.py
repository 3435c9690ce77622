"""CPU tensors that keep a GPU's rules, so that its code can be tested without one.

Plain CPU tensors forgive too much: they share memory with NumPy, and mix freely with its arrays.
"""

import numpy as np
import torch
from torch.utils._pytree import tree_leaves

_INDEXING = (torch.Tensor.__getitem__, torch.Tensor.__setitem__)


class OnDevice(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, arguments=(), options=None):
        if function in (torch.Tensor.numpy, torch.Tensor.__array__):
            raise TypeError("A tensor on the device cannot become a NumPy array.")
        if function is torch.Tensor.cpu:
            return arguments[0].as_subclass(torch.Tensor).clone()
        operands = arguments[::2] if function in _INDEXING else (arguments, options)
        if any(_is_on_the_host(one) for one in tree_leaves(operands)):
            raise RuntimeError(f"{function.__name__} got arrays of both the host and the device.")
        return super().__torch_function__(function, types, arguments, options)


def _is_on_the_host(one):
    is_array = isinstance(one, np.ndarray | torch.Tensor) and not isinstance(one, OnDevice)
    return is_array and one.ndim > 0


def simulate_gpu(monkeypatch):
    """From here on, every layer is audited as if on a GPU."""
    as_tensor = torch.as_tensor

    def upload(data, device=None, **options):
        if device != "cuda":
            return as_tensor(data, device=device, **options)
        return as_tensor(data, **options).clone().as_subclass(OnDevice)

    monkeypatch.setattr(torch, "as_tensor", upload)
    monkeypatch.setattr("foldviz.core.devices._torch_device_for", lambda _: "cuda")
