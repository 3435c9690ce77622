"""Running a model within its device's memory: when that runs out, the batches are halved."""

import gc
import threading
from collections.abc import Callable

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array

# On Apple's GPUs and on the CPU, torch raises a plain RuntimeError.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


class Room:
    """The batch size that a device has room for. Work that `fit` runs must take its batches from
    `split`. Once batches have been halved, they stay so for later work."""

    def __init__(self) -> None:
        self._divisor = 1
        self._largest = 0  # the most items in one batch of the current attempt
        # A notebook's view runs the model in a thread, and no pass may meet another's hooks.
        self._turn = threading.RLock()

    @property
    def is_cramped(self) -> bool:
        return self._divisor > 1

    def split(self, items: Array, usual: int | None = None) -> list[Array]:
        """`usual` is how many would run at once with memory to spare; by default, all."""
        size = max(1, (usual or len(items)) // self._divisor)
        self._largest = max(self._largest, min(size, len(items)))
        return np.split(items, range(size, len(items), size))

    def fit[T](self, work: Callable[[], T]) -> T:
        """`work` starts again, with smaller batches, each time that it runs out of memory.
        Threads take turns."""
        with self._turn:
            return self._retried(work)

    def _retried[T](self, work: Callable[[], T]) -> T:
        while True:
            self._largest = 0
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
            # Out here, the error no longer keeps the failed attempt's tensors alive.
            give_back_memory()
            if self.is_cramped and self._largest <= 1:
                self._divisor = 1
                raise InputError(
                    "There is too little memory to run the model on even one input. Shorten the "
                    "texts, free some memory, or try --dtype bfloat16."
                )
            self._divisor *= 2


def is_out_of_memory(error: BaseException) -> bool:
    import torch

    is_named = isinstance(error, torch.OutOfMemoryError | MemoryError)
    return is_named or any(words in str(error).lower() for words in _OUT_OF_MEMORY)


def give_back_memory() -> None:
    """Free what nothing refers to any more, and hand the device what torch had kept in reserve."""
    import torch

    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
