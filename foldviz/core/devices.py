"""Which device does the arithmetic. The audit is written once, for NumPy and torch alike."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, lru_cache
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array

DEVICES = ("auto", "cpu", "cuda", "mps")
DTYPES = ("auto", "float32", "bfloat16", "float16")
# Below this many numbers, importing torch and launching kernels costs more than a GPU saves.
_WORTH_A_GPU = 8_000_000
_WIDEST_ON_ONE_THREAD = 400  # units; up to here products are too short for more threads to pay
_MOST_ON_ONE_THREAD = 5_000_000  # numbers in a layer; past this, threads pay even if it is narrow
_SECONDS_BETWEEN_LOOKS = 5  # measuring the load blocks for 50 ms, so the answer is reused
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
    """Read from torch's version, which saves the second that importing torch takes."""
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
        if self.device is not None and not isinstance(array, np.ndarray):
            return array.there if isinstance(array, DeviceMatrix) else array
        array = np.asarray(array, None if array.dtype.kind == "i" else np.float32)
        if self.device is None:
            return array
        is_shareable = array.flags.writeable and min(array.strides, default=0) >= 0
        return self.xp.as_tensor(array if is_shareable else array.copy(), device=self.device)

    def empty(self, *shape: int) -> Any:
        if self.device is None:
            return np.empty(shape, np.float32)
        return self.put(np.zeros(1)).new_empty(shape)

    def get(self, array: Any) -> Array:
        return array if self.device is None else array.cpu().numpy()

    def wrapped(self, array: Any) -> Array:
        """A device tensor that NumPy code can multiply by, without copying it to the host."""
        return array if self.device is None else cast(Array, DeviceMatrix(self, array))

    def eigh(self, symmetric: Any, is_precise: bool = False) -> tuple[Array, Any]:
        """Eigenvalues, rising, for NumPy; and eigenvectors, on the device."""
        if self.device in (None, "mps"):  # Apple's GPUs have neither this nor float64
            matrix = self.get(symmetric)
            values, vectors = np.linalg.eigh(matrix.astype(np.float64) if is_precise else matrix)
            return values, self.put(vectors)
        values, vectors = self.xp.linalg.eigh(symmetric.double() if is_precise else symmetric)
        return self.get(values), vectors.float()


class DeviceMatrix(NDArrayOperatorsMixin):
    """A matrix that lies on a device, and stands in for a NumPy array.

    Its slices stay on the device. Its products are taken there and come back as NumPy arrays, so
    a search that only multiplies by a large matrix is written once, in NumPy.

    Any other operation copies the whole matrix to the host, once, and works on that copy. This is
    slow but not an error, because shapes from outside the package get such a matrix as `sample.x`
    and may use all of NumPy on it.
    """

    def __init__(self, backend: Backend, there: Any) -> None:
        self.backend = backend
        self.there = there
        self.shape = tuple(there.shape)
        self.size = there.numel()

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def T(self) -> Array:  # noqa: N802
        return self.backend.wrapped(self.there.T)

    def __getitem__(self, index: Any) -> Array:
        parts = index if isinstance(index, tuple) else (index,)
        selected = self.there[tuple(map(self._placed, parts))]
        return self.backend.wrapped(selected) if selected.ndim == 2 else self.backend.get(selected)

    def _placed(self, index: Any) -> Any:
        if not isinstance(index, np.ndarray):
            return index
        return self.backend.put(np.flatnonzero(index) if index.dtype == bool else index)

    @cached_property
    def _fetched(self) -> Array:
        return self.backend.get(self.there)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._fetched, dtype, copy=copy)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fetched, name)

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.matmul and not options:
            left, right = (self.backend.put(operand).float() for operand in inputs)
            return self.backend.get(left @ right)
        fetched = (
            np.asarray(operand) if isinstance(operand, DeviceMatrix) else operand
            for operand in inputs
        )
        return getattr(ufunc, method)(*fetched, **options)


def device_matrix(matrix: Array) -> Array:
    """`matrix`, on the device if the job is worth one."""
    backend = backend_for(matrix)
    return matrix if backend.device is None else backend.wrapped(backend.put(matrix))


def backend_for(matrix: Array) -> Backend:
    if isinstance(matrix, DeviceMatrix):
        return matrix.backend
    return Backend(_torch_device_for(matrix.size))


def rows_of(layer: Array, rows: Array) -> Array:
    """These rows of the layer as float32, on the device if the job is worth one."""
    some = layer[rows]
    return some if isinstance(some, DeviceMatrix) else device_matrix(np.asarray(some, np.float32))


def side_by_side(first: Array, second: Array) -> Array:
    """`np.hstack`, on the device where they lie."""
    backend = backend_for(first)
    return backend.wrapped(backend.xp.hstack([backend.put(first), backend.put(second)]))


def _torch_device_for(size: int) -> str | None:
    choice = _choice.get()
    device = "cpu" if choice == "auto" and size < _WORTH_A_GPU else torch_device(choice)
    return None if device == "cpu" else device


@contextmanager
def blas_threads(rows: int, width: int) -> Iterator[None]:
    """One thread for small layers, and for large ones as many as there are idle cores. BLAS threads
    spin while they wait for each other, so one that shares a busy core stalls them all."""
    controller = _blas_controller()
    allowed = min((library["num_threads"] for library in controller.info()), default=1)
    is_large = width > _WIDEST_ON_ONE_THREAD or rows * width > _MOST_ON_ONE_THREAD
    is_worth_more = allowed > 1 and is_large
    with controller.limit(limits=min(allowed, _idle_cores()) if is_worth_more else 1):
        yield


@cache
def _blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _idle_cores() -> int:
    """How many cores other processes leave idle, measured again every few seconds."""
    return _idle_cores_at(int(time.monotonic() // _SECONDS_BETWEEN_LOOKS))


@lru_cache(maxsize=1)
def _idle_cores_at(_: int) -> int:
    import psutil

    started = time.monotonic()
    cpu_time_before = time.process_time()
    busy = sum(psutil.cpu_percent(0.05, percpu=True)) / 100
    used_by_this_process = (time.process_time() - cpu_time_before) / (time.monotonic() - started)
    busy -= used_by_this_process
    return max(1, round((os.cpu_count() or 1) - busy))
