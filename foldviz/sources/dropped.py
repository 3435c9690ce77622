"""Which of the files dropped on the window is the model, and which its table."""

from itertools import islice
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.io.files import ARRAY_SUFFIXES, TABLE_SUFFIXES, suffix_of
from foldviz.io.tables.folders import is_dataset
from foldviz.io.tables.images import is_image
from foldviz.io.tables.projector import is_config
from foldviz.options import Options
from foldviz.sources import is_transformer
from foldviz.sources.heads import weights_in
from foldviz.sources.stored_files import is_label_file
from foldviz.storage.saved import SUFFIX


def paired(paths: list[Path]) -> Options:
    """By names and sizes alone, since the window's own thread must not read a large file."""
    if len(paths) > 2:
        raise InputError(
            "Drop one model and at most one table. For several layers, drop their folder."
        )
    if len(paths) == 1 and _is_table(paths[0]):
        return Options("", str(paths[0]))
    # Vectors take more room than their labels.
    source, *data = sorted(
        paths, key=lambda path: (_is_table(path), is_label_file(path), -path.stat().st_size)
    )
    return Options(str(source), str(data[0]) if data else None)


def needs_nothing_more(options: Options) -> bool:
    """Whether it is a saved study or a model's own folder, with no table to choose."""
    path = Path(options.source)
    is_whole = path.suffix == SUFFIX or (weights_in(path) and not is_transformer(options.source))
    return bool(options.source and is_whole and options.data is None)


def _is_table(path: Path) -> bool:
    if not path.is_dir():
        return suffix_of(path) in TABLE_SUFFIXES and not is_config(path)
    has_arrays = any(suffix_of(file) in ARRAY_SUFFIXES for file in path.iterdir())
    is_album = any(map(is_image, islice(path.glob("*/*"), 50))) and not weights_in(path)
    return (is_dataset(path) or is_album) and not has_arrays and not is_transformer(str(path))
