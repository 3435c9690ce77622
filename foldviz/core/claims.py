"""Lock files that show a live process to be using something. They lapse when it dies."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_SCRATCH = ".foldviz-scratch-"
_LOCK = ".lock"
_SECONDS_TO_CLAIM = 60  # an empty folder this young may be one that its maker has yet to lock


class Claim:
    """Held until it is released. Where no lock can be made, it holds nothing."""

    def __init__(self, file: Path) -> None:
        from filelock import FileLock

        self._file = file
        self._lock = FileLock(file, thread_local=False)
        with suppress(OSError, NotImplementedError):
            self._lock.acquire(timeout=1)

    def release(self) -> None:
        with suppress(OSError):
            self._lock.release()
            self._file.unlink()


def is_claimed(file: Path) -> bool:
    """A lock that cannot be tested, such as another user's, counts as held."""
    from filelock import FileLock

    with suppress(OSError, NotImplementedError), FileLock(file, timeout=0):
        return False
    return True


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """A folder in `parent` that goes afterwards or, after a kill, when the next one is made."""
    _remove_abandoned(parent)
    folder = parent / f"{_SCRATCH}{uuid.uuid4().hex[:8]}"
    folder.mkdir()
    claim = None
    try:
        claim = Claim(folder / _LOCK)
        yield folder
    finally:
        if claim is not None:
            claim.release()
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError):
            is_used = any(file.name != _LOCK for file in folder.iterdir())
            is_old = time.time() - folder.stat().st_mtime > _SECONDS_TO_CLAIM
            if (is_used or is_old) and not is_claimed(folder / _LOCK):
                shutil.rmtree(folder, ignore_errors=True)
