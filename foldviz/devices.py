"""Which device does the arithmetic. Probes are written once, for NumPy and torch alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from foldviz.errors import InputError, unknown
from foldviz.values import Array

DEVICES = ("auto", "cpu", "cuda", "mps")
# Below this many numbers, importing torch and launching kernels costs more than a GPU saves.
_WORTH_A_GPU = 8_000_000
_choice = ContextVar("device", default="cpu")


@contextmanager
def using_device(choice: str) -> Iterator[None]:
    token = _choice.set(choice)
    try:
        yield
    finally:
        _choice.reset(token)


def torch_device(choice: str) -> str:
    if choice not in DEVICES:
        raise unknown("device", choice, DEVICES)
    if choice == "cpu" or (choice == "auto" and _torch_is_cpu_only()):
        return "cpu"
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if choice == "auto":
        return next((name for name in present if present[name]), "cpu")
    if not present[choice]:
        raise InputError(f"torch finds no {choice} device on this machine. Use --device cpu.")
    return choice


@cache
def _torch_is_cpu_only() -> bool:
    """Its version tells, and saves the second that importing it takes."""
    from importlib.metadata import version

    return version("torch").endswith("+cpu")


class Backend:
    """NumPy on the CPU (`device` is None), or torch on a device.

    array-api-compat does this too, but would add 0.14 s to every command's start.
    """

    def __init__(self, device: str | None) -> None:
        self.device = device
        self.xp: Any = np
        if device is not None:
            import torch

            self.xp = torch

    def put(self, array: Array) -> Any:
        array = array if array.dtype.kind == "i" else np.asarray(array, np.float32)
        return array if self.device is None else self.xp.as_tensor(array, device=self.device)

    def get(self, array: Any) -> Array:
        return array if self.device is None else array.cpu().numpy()


def backend_for(size: int) -> Backend:
    choice = _choice.get()
    device = "cpu" if choice == "auto" and size < _WORTH_A_GPU else torch_device(choice)
    return Backend(None if device == "cpu" else device)
