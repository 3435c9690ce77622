"""Where foldviz keeps things: what it ships, what it caches, and safe writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from foldviz.core.claims import scratch_folder
from foldviz.core.errors import InputError

_PACKAGE = Path(__file__).parents[1]  # foldviz/, one above core/
# A wheel carries resources/ and models/ in shipped/; a checkout has them beside the package.
_SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
RESOURCES = _SHIPPED / "resources"
MODELS = _SHIPPED / "models"
CORPUS = RESOURCES / "corpus"


def bundled_models() -> list[str]:
    return sorted(card.parent.name for card in MODELS.glob("*/card.json"))


def cache_folder() -> Path:
    return Path(os.environ.get("FOLDVIZ_CACHE") or user_cache_path("foldviz")).absolute()


def entry_folder(key: str) -> Path:
    return cache_folder() / "entries" / key


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes `path` in one step, or not at all."""
    try:
        with scratch_folder(path.parent) as folder:
            scratch = folder / f"partial{path.suffix}"
            scratch.touch()
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error
