"""Parquet, Arrow and Feather files, with the class names that Hugging Face datasets keep."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.values import Array
from foldviz.io.classes import IGNORED_LABEL
from foldviz.io.files import is_gzipped, opened, suffix_of
from foldviz.io.limits import MAX_ROWS, MAX_WIDTH, check_size, too_many_rows


def check_arrow_file(path: Path) -> int:
    """The number of rows, found without keeping them."""
    import pyarrow

    with _source(path) as source:
        if suffix_of(path) == ".parquet":
            return _parquet_rows(path, source)
        rows = 0
        schema = _ipc_reader(source).schema
        for field in schema:
            check_size(f"{path}: {field.name}", 1, getattr(field.type, "list_size", 1) or 1)
        # A batch is unpacked whole, so only its narrowest column is asked for.
        bits = [
            field.type.bit_width if pyarrow.types.is_primitive(field.type) else np.inf
            for field in schema
        ]
        narrowest = int(np.argmin(bits))
        only = pyarrow.ipc.IpcReadOptions(included_fields=[narrowest], use_threads=False)
        for batch in _batches(_ipc_reader(source, only)):
            if (rows := rows + batch.num_rows) > MAX_ROWS:
                raise too_many_rows(path)
        return rows


def read_arrow(path: Path) -> dict[str, Any]:
    import pyarrow.parquet

    with _source(path) as source:
        is_parquet = suffix_of(path) == ".parquet"
        table = (
            pyarrow.parquet.ParquetFile(source).read()
            if is_parquet
            else _ipc_reader(source).read_all()
        )
    if len(set(table.column_names)) < table.num_columns:
        raise InputError(f"{path} has two columns of the same name.")
    features = _features(path, table.schema.metadata or {})
    periods = _period_units(table.schema)
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        names = _class_names(features.get(name))
        if names is not None:
            columns[name] = _named(column.to_pylist(), names)
        elif name in periods:
            counts = column.cast(pyarrow.int64()).to_pylist()
            columns[name] = list(np.array(counts, f"datetime64[{periods[name]}]"))
        else:
            columns[name] = _cells(column)
    return columns


@contextmanager
def _source(path: Path) -> Iterator[Any]:
    import pyarrow

    with opened(path) if is_gzipped(path) else pyarrow.OSFile(str(path)) as file:
        yield file


def _parquet_rows(path: Path, source: Any) -> int:
    import pyarrow.parquet

    metadata = pyarrow.parquet.ParquetFile(source).metadata
    check_size(str(path), metadata.num_rows)
    group = metadata.row_group(0)
    for column in map(group.column, range(group.num_columns)):
        if (width := column.num_values // max(1, group.num_rows)) > MAX_WIDTH:
            check_size(f"{path}: {column.path_in_schema.partition('.')[0]}", 1, width)
    return metadata.num_rows


def _ipc_reader(source: Any, options: Any = None) -> Any:
    """Feather is Arrow's file format; datasets' save_to_disk writes its stream format."""
    import pyarrow

    source.seek(0)
    is_file = source.read(6) == b"ARROW1"
    source.seek(0)
    return (pyarrow.ipc.open_file if is_file else pyarrow.ipc.open_stream)(source, options=options)


def _batches(reader: Any) -> Iterator[Any]:
    if hasattr(reader, "get_batch"):
        return map(reader.get_batch, range(reader.num_record_batches))
    return iter(reader)


def _features(path: Path, metadata: dict[bytes, bytes]) -> dict[str, Any]:
    """How a Hugging Face dataset describes its columns."""
    if b"huggingface" in metadata:
        return json.loads(metadata[b"huggingface"]).get("info", {}).get("features") or {}
    beside = path.with_name("dataset_info.json")
    if not beside.is_file():
        return {}
    with reading(beside, "a dataset's description"):
        return json.loads(beside.read_bytes()).get("features") or {}


def _period_units(schema: Any) -> dict[str, str]:
    """pandas stores a period as its count of years, months or days since 1970, as NumPy does."""
    described = (schema.pandas_metadata or {}).get("columns", ())
    kinds = {
        column["name"]: re.match(r"period\[([YMD])\b", column["numpy_type"]) for column in described
    }
    return {name: kind[1] for name, kind in kinds.items() if kind}


def _class_names(feature: Any) -> dict[int, str | None] | None:
    """The name for each code, in a column of classes or of lists of classes. Hugging Face gives
    a row or token without a label the code -1."""
    match feature:
        case {"_type": "ClassLabel", "names": names}:
            return {-1: None, IGNORED_LABEL: None, **dict(enumerate(names))}
        case {"feature": inner} | [inner]:
            return _class_names(inner)
        case _:
            return None


def _named(codes: list[Any], names: dict[int, str | None]) -> list[Any]:
    return [
        _named(code, names) if isinstance(code, list) else names.get(code, code) for code in codes
    ]


def _cells(column: Any) -> Any:
    import pyarrow

    if isinstance(column.type, pyarrow.FixedShapeTensorType) and not column.null_count:
        return column.combine_chunks().to_numpy_ndarray()
    # NumPy has no null, and would give a category's missing cells some other class.
    if column.null_count or pyarrow.types.is_struct(column.type):
        return column.to_pylist()
    if (vectors := _vectors(column)) is not None:
        return vectors
    return column.to_numpy()


def _vectors(column: Any) -> Array | None:
    """Lists of 32-bit floats that all have one length, as a matrix, with no loop over rows.
    Lists of one number are left as they are, since their matrix would pass for a plain column."""
    import pyarrow.compute

    kind = getattr(column.type, "value_type", None)
    if kind is None or kind != pyarrow.float32() or pyarrow.types.is_dictionary(column.type):
        return None
    lengths = pyarrow.compute.list_value_length(column).unique()
    numbers = pyarrow.compute.list_flatten(column)
    if len(lengths) != 1 or len(numbers) <= len(column) or numbers.null_count:
        return None
    return numbers.to_numpy().reshape(len(column), -1)
