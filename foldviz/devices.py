"""Which device does the arithmetic. The audit is written once, for NumPy and torch alike."""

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

DEVICES, DTYPES = ("auto", "cpu", "cuda", "mps"), ("auto", "float32", "bfloat16", "float16")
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

    def put(self, array: Any) -> Any:
        if self.device is None:
            return np.asarray(array, None if array.dtype.kind == "i" else np.float32)
        if not isinstance(array, np.ndarray):
            return array
        if isinstance(array, Resident) and (there := array.on_device()) is not None:
            return there
        array = np.asarray(array, None if array.dtype.kind == "i" else np.float32)
        is_shareable = array.flags.writeable and min(array.strides, default=0) >= 0
        return self.xp.as_tensor(array if is_shareable else array.copy(), device=self.device)

    def get(self, array: Any) -> Array:
        return array if self.device is None else array.cpu().numpy()

    def kept(self, array: Any) -> Array:
        """For NumPy, though its products will still be taken on the device."""
        return array if self.device is None else Resident.of(self, array.contiguous())

    def eigh(self, symmetric: Any, is_precise: bool = False) -> tuple[Array, Any]:
        """Eigenvalues, rising, for NumPy; and eigenvectors, on the device."""
        if self.device in (None, "mps"):  # Apple's GPUs have neither this nor float64
            matrix = self.get(symmetric)
            values, vectors = np.linalg.eigh(matrix.astype(np.float64) if is_precise else matrix)
            return values, self.put(vectors)
        values, vectors = self.xp.linalg.eigh(symmetric.double() if is_precise else symmetric)
        return self.get(values), vectors.float()


class Resident(np.ndarray):
    """A read-only matrix with a copy on a device, where products with it or its slices are taken.
    So a search that only multiplies by a large matrix is written once, in NumPy."""

    _home: tuple[Backend, Any, int, int] | None = None  # the copy, and the span of our own memory

    @classmethod
    def of(cls, backend: Backend, there: Any) -> "Resident":
        made = np.ascontiguousarray(backend.get(there)).view(cls)
        made.flags.writeable = False
        made._home = backend, there, made.ctypes.data, made.nbytes
        return made

    def __array_finalize__(self, source: Any) -> None:
        home = getattr(source, "_home", None)
        self._home = home if home and 0 <= self.ctypes.data - home[2] < home[3] else None

    def on_device(self) -> Any:
        """None unless it is a view that the copy can give too."""
        if self._home is None or self.dtype != np.float32 or min(self.strides, default=0) < 0:
            return None
        _, there, start, _ = self._home
        steps, first = [one // 4 for one in self.strides], (self.ctypes.data - start) // 4
        return there.as_strided(self.shape, steps, there.storage_offset() + first)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.matmul and not options:
            for one in inputs:
                if isinstance(one, Resident) and one._home is not None:
                    backend = one._home[0]
                    left, right = (backend.put(np.asanyarray(part)).float() for part in inputs)
                    return backend.get(left @ right)
        if "out" in options:
            options["out"] = tuple(map(np.asarray, options["out"]))
        plain = (np.asarray(one) if isinstance(one, Resident) else one for one in inputs)
        return getattr(ufunc, method)(*plain, **options)


def resident(matrix: Array) -> Array:
    """`matrix`, with its products on the device if the job is worth one."""
    backend = backend_for(matrix)
    if backend.device is None or (isinstance(matrix, Resident) and matrix.on_device() is not None):
        return matrix
    return backend.kept(backend.put(matrix))


def backend_for(matrix: Array) -> Backend:
    if isinstance(matrix, Resident) and matrix._home is not None:
        return matrix._home[0]
    return Backend(_torch_device_for(matrix.size))


def _torch_device_for(size: int) -> str | None:
    choice = _choice.get()
    device = "cpu" if choice == "auto" and size < _WORTH_A_GPU else torch_device(choice)
    return None if device == "cpu" else device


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


def some_rows_of(matrix: Array, rows: Array) -> Array:
    if not isinstance(matrix, Resident) or not matrix.size:
        return matrix[rows]
    backend = backend_for(matrix)
    return backend.kept(backend.put(matrix)[backend.put(rows)])
