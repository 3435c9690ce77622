"""Which device does the arithmetic. Probes are written once, for NumPy and torch alike."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any

import numpy as np

from foldviz.errors import InputError, unknown
from foldviz.values import Array

DEVICES = ("auto", "cpu", "cuda", "mps")
# Below this many numbers, importing torch and launching kernels costs more than a GPU saves.
_WORTH_A_GPU = 8_000_000
_WIDEST_ON_ONE_THREAD, _SECONDS_BETWEEN_LOOKS = 400, 5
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


@contextmanager
def blas_threads(width: int) -> Iterator[None]:
    """One thread for narrow layers, and for wide ones as many as there are idle cores. BLAS threads
    spin while they wait for each other, so one that shares a busy core stalls them all."""
    controller = _blas_controller()
    allowed = min((one["num_threads"] for one in controller.info()), default=1)
    is_worth_more = allowed > 1 and width > _WIDEST_ON_ONE_THREAD
    with controller.limit(limits=min(allowed, _idle_cores()) if is_worth_more else 1):
        yield


@cache
def _blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _idle_cores() -> int:
    """Those that other processes leave alone, looked at anew every few seconds."""
    return _idle_cores_at(int(time.monotonic() // _SECONDS_BETWEEN_LOOKS))


@lru_cache(maxsize=1)
def _idle_cores_at(_: int) -> int:
    import psutil

    started, own = time.monotonic(), time.process_time()
    busy = sum(psutil.cpu_percent(0.05, percpu=True)) / 100
    busy -= (time.process_time() - own) / (time.monotonic() - started)
    return max(1, round((os.cpu_count() or 1) - busy))
