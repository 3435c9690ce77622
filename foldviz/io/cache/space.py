"""The cache's size: its cap, and which entries may go to keep within it."""

import math
import os
import shutil
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from foldviz.core.claims import Claim, is_claimed
from foldviz.core.errors import InputError
from foldviz.core.locations import cache_folder
from foldviz.io.cache.index import INDEX

DEFAULT_CAP_GB = 20.0  # trades disk space against capturing evicted layers again


def cap_bytes() -> int:
    setting = os.environ.get("FOLDVIZ_CACHE_GB") or DEFAULT_CAP_GB
    with suppress(ValueError):
        if 0 <= (cap := float(setting) * 1e9) < math.inf:
            return int(cap)
    raise InputError(
        f"FOLDVIZ_CACHE_GB is {setting!r}. Set it to a plain number of gigabytes, such as 20."
    )


def folder_size(folder: Path) -> int:
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # another process has just removed it
                size += os.path.getsize(os.path.join(parent, name))
    return size


def make_room(needed: int) -> None:
    if needed > cap_bytes():
        raise InputError(
            f"These activations need {needed / 1e9:.2f} GB, above the cache's cap of "
            f"{cap_bytes() / 1e9:g} GB. Use fewer rows or --layers, or raise FOLDVIZ_CACHE_GB."
        )
    trim_cache(cap_bytes() - needed)
    if needed > (free := shutil.disk_usage(cache_folder()).free):
        raise InputError(
            f"These activations need {needed / 1e9:.2f} GB, and {cache_folder()} has "
            f"{free / 1e9:.2f} GB free. Use fewer rows or --layers, or set FOLDVIZ_CACHE to a "
            "larger disk."
        )


def trim_cache(allowed: int) -> None:
    """Remove the least recently used entries down to `allowed` bytes, but none that is in use."""
    entries = [path for path in cache_folder().glob("entries/*") if path.is_dir()]
    sizes = {entry: folder_size(entry) for entry in entries}
    for entry in sorted(entries, key=_last_used):
        if sum(sizes.values()) <= allowed:
            break
        with suppress(OSError), ExitStack() as held:
            if try_lock(entry, held) and not _live_users(entry):
                remove_entry(entry)
                sizes[entry] = folder_size(entry)


def remove_entry(entry: Path) -> None:
    """The index goes first, so that a removal that fails half-way leaves nothing to believe."""
    with suppress(OSError):
        (entry / INDEX).unlink()
    shutil.rmtree(entry, ignore_errors=True)


def try_lock(entry: Path, held: ExitStack, timeout: float = 0) -> bool:
    """The lock for checking, filling or removing an entry."""
    try:
        held.enter_context(FileLock(entry.with_suffix(".lock"), timeout=timeout))
    except Timeout:
        return False
    return True


def keep_in_use(entry: Path) -> Claim:
    """Until this claim is released, or its process ends, the entry is not evicted."""
    _live_users(entry)
    return Claim(entry.with_suffix(f".{uuid.uuid4().hex[:8]}.user"))


def _live_users(entry: Path) -> int:
    """Counting them also clears away the claims of processes that have ended."""
    live = 0
    for claim in entry.parent.glob(f"{entry.name}.*.user"):
        if is_claimed(claim):
            live += 1
        else:
            with suppress(OSError):
                claim.unlink()
    return live


def _last_used(entry: Path) -> float:
    with suppress(OSError):
        return entry.stat().st_mtime
    return 0
