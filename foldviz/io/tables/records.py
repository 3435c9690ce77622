"""JSON Lines, and JSON tables in every orientation that pandas writes."""

import json
from pathlib import Path
from typing import Any

from foldviz.core.errors import InputError
from foldviz.io.files import read_text, with_plain_line_ends, without_fence
from foldviz.io.notes import WithNotes, left_out
from foldviz.io.tables.grids import INDEX


def read_json(path: Path, prefix: str) -> WithNotes[Any]:
    """Columns that the file does not name are numbered after `prefix`."""
    written, notes = read_text(path)
    # No text is changed by this, since JSON spells the line ends inside one as \r and \n.
    text = with_plain_line_ends(without_fence(written))
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise _not_json(path, error.lineno, error) from error
        content = _lines(path, text)
    if isinstance(content, dict):
        columns = _from_object(path, content, prefix)
    else:
        columns = WithNotes(_from_rows(path, content, prefix))
    columns.notes += notes
    return columns


def columns_of(records: list[Any]) -> dict[str, list[Any]]:
    """From one mapping a row. A missing row or key is an empty cell."""
    names = dict.fromkeys(name for record in records if record for name in record)
    return {name: [record.get(name) if record else None for record in records] for name in names}


def _not_json(path: Path, line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(f"{path}, line {line}: not JSON ({error.msg}).")


def _lines(path: Path, text: str) -> list[Any]:
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records += [json.loads(line)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise _not_json(path, number, error) from error
    return records


def _from_rows(path: Path, rows: Any, prefix: str) -> dict[str, Any]:
    kinds = set(map(type, rows)) if isinstance(rows, list) else {None}
    if kinds <= {dict}:
        return columns_of(rows)
    if kinds == {list} and len(set(map(len, rows))) == 1:
        return {f"{prefix}{at}": cells for at, cells in enumerate(zip(*rows, strict=True), 1)}
    if not kinds & {dict, list, None}:
        return {"label": rows}
    raise InputError(f'{path} must hold one object a line, such as {{"text": …, "label": …}}.')


def _from_object(path: Path, content: dict[str, Any], prefix: str) -> WithNotes[Any]:
    kinds = set(map(type, content.values()))
    if {"columns", "data"} <= set(content) <= {"columns", "index", "data"}:  # orient="split"
        columns = _from_rows(path, content["data"], prefix).values()
        return WithNotes(dict(zip(map(str, content["columns"]), columns, strict=True)))
    content = _in_counted_order(content)
    if kinds == {dict}:
        return WithNotes(
            _from_objects({key: _in_counted_order(cells) for key, cells in content.items()})
        )
    wrapped = [
        name
        for name, part in content.items()
        if isinstance(part, list) and part and isinstance(part[0], dict)
    ]
    if kinds == {list} and not wrapped:
        return WithNotes(content)
    if len(wrapped) == 1:  # orient="table", or any {"data": [rows]}
        others = [name for name in content if name not in (*wrapped, "schema")]
        notes = left_out(others, f"the rows of {path.name} are under {wrapped[0]!r}")
        return WithNotes(_from_rows(path, content[wrapped[0]], prefix), notes)
    if wrapped:
        raise InputError(f"{path} holds several tables ({', '.join(wrapped)}). Save one a file.")
    if all(key.isdecimal() for key in content):  # a pandas Series
        return WithNotes({INDEX: list(content), "label": list(content.values())})
    return WithNotes(columns_of([content]))


def _in_counted_order(content: dict[str, Any]) -> dict[str, Any]:
    """Restore the order of row numbers that were sorted as text ("1", "10", "2"), as
    sort_keys=True does."""
    keys = list(content)
    if all(map(str.isdecimal, keys)) and keys == sorted(keys):
        return {key: content[key] for key in sorted(keys, key=int)}
    return content


def _from_objects(content: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """pandas' default is {column: {row: cell}}, and orient="index" is {row: {column: cell}}."""
    inner = list(dict.fromkeys(key for part in content.values() for key in part))
    outer_counts, inner_counts = (all(map(str.isdecimal, keys)) for keys in (content, inner))
    # Rows are the numbered side; failing that, the longer one.
    by_row = outer_counts if outer_counts != inner_counts else len(content) > len(inner)
    if by_row:
        keys = list(content)
        columns = columns_of(list(content.values()))
    else:
        keys = inner
        columns = {name: list(map(part.get, inner)) for name, part in content.items()}
    if keys == list(map(str, range(len(keys)))):
        return columns
    return {INDEX if all(map(str.isdecimal, keys)) else "key": keys} | columns
