"""Which files in a folder make up a table: train and test files, hub shards, saved datasets."""

import re
from collections import defaultdict
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.io.arrays.stored import natural_order
from foldviz.io.files import TABLE_SUFFIXES, stem_of, suffix_of
from foldviz.io.notes import left_out, named
from foldviz.io.splits import PART_NAMES

_DESCRIPTIONS = re.compile(
    r"(feature_names|card|state|dataset_(infos?|dict)|(\w+_)?config)\.json"
    r"|(readme|license|requirements)\.txt|cache-.*\.arrow|[.~].*",
    re.IGNORECASE,
)
_SHARD = re.compile(r"(^|[-_.])(?P<number>\d+)(-of-(?P<count>\d+)(-[0-9a-f]+)?)?$")


def is_description(path: Path) -> bool:
    """A file that describes the data beside it, or that a program left there."""
    return bool(_DESCRIPTIONS.fullmatch(path.name))


def tables_in(folder: Path) -> list[Path]:
    """The table files in a folder, in its sub-folders, and in those of `data/`, which is as deep
    as Hugging Face datasets keep theirs."""
    by_name = {
        path.relative_to(folder).as_posix(): path
        for pattern in ("*", "[!.]*/*", "data/[!.]*/*")
        for path in folder.glob(pattern)
        if suffix_of(path) in TABLE_SUFFIXES and not is_description(path) and path.is_file()
    }
    return [by_name[name] for name in natural_order(by_name)]


def part_of(file: Path, folder: Path) -> str | None:
    """`train` for train.csv, imdb_train.csv, train-00000-of-00002.parquet and train/0.arrow."""
    stem = _series(file).casefold()
    inside = file.parent.name.casefold() if file.parent != folder else ""
    words = (stem, inside, *re.split(r"[-_. ]", stem))
    return next((word for word in words if word in PART_NAMES), None)


def is_dataset(folder: Path) -> bool:
    """Whether its files are the parts or shards of one table."""
    return any(part_of(file, folder) or "-of-" in file.stem for file in tables_in(folder))


def find_parts(folder: Path) -> tuple[list[tuple[str, Path]], list[str]]:
    """Each file to read, in order, with its part of the split; and a note on the other tables."""
    tables = tables_in(folder)
    by_part: dict[str, list[Path]] = defaultdict(list)
    for file in tables:
        if part := part_of(file, folder):
            by_part[part].append(file)
    if not tables:
        raise InputError(f"{folder} has no train.jsonl or other table. Name one with --data.")
    groups = {part: by_part[part] for part in PART_NAMES if part in by_part} or {"": tables}
    used = [
        (part, file) for part, files in groups.items() for file in _one_series(folder, part, files)
    ]
    chosen = {file for _, file in used}
    others = [file.relative_to(folder).as_posix() for file in tables if file not in chosen]
    return used, left_out(others, "not a train, validation or test table")


def _series(file: Path) -> str:
    """The file's name without its shard number, which all shards of one table share."""
    return _SHARD.sub("", stem_of(file))


def _one_series(folder: Path, part: str, files: list[Path]) -> list[Path]:
    """One file, or the shards of one. train.csv wins over train_old.csv, and data/ over others."""
    files = [file for file in files if file.parent == folder / "data"] or files
    files = [file for file in files if stem_of(file).casefold() == part] or files
    files = [file for file in files if _series(file).casefold() == part] or files
    if len({(file.parent, _series(file), suffix_of(file)) for file in files}) > 1:
        listed = named(file.relative_to(folder).as_posix() for file in files)
        tables = f"{part} tables" if part else "tables"
        raise InputError(
            f"{folder} holds several {tables}: {listed}. Name one with "
            "--data, or keep one each for train, validation and test."
        )
    shard = _SHARD.search(stem_of(files[0]))
    if shard and shard["count"] and int(shard["count"]) != len(files):
        raise InputError(
            f"{files[0]} is one of {int(shard['count'])} shards, but the folder has {len(files)}."
        )
    return files
