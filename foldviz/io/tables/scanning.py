"""Measuring a text file in a stream, so that one past a limit is refused before it is parsed.

pyarrow's streaming readers would reject files that foldviz reads: a JSON array, JSON Lines with
"NA" among numbers, and any line that is longer than their block. Counting line ends is also faster.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.io import limits
from foldviz.io.files import JSON_SUFFIXES, is_gzipped, opened, suffix_of
from foldviz.io.tables.delimited import separator_of

_BLOCK = 1 << 22  # bytes at a time; trades memory against the overhead of each step
_CHEAP_TO_PARSE = 5_000_000  # bytes; a smaller file is checked once it is read
_IN_VECTORS = b'0123456789.,;+-eE[]" \t'
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{},"'))  # deleted, to leave JSON's punctuation
_BYTE_ORDER_MARKS = "\ufeff\ufffd"  # UTF-8's, and what is left of UTF-16's when read as UTF-8
_MOST_LABEL_COLUMNS = 100  # so many whole numbers past the width limit may be an index and labels


def check_text_file(path: Path) -> int:
    """Returns about how many rows a large file has, and 0 for one too small to matter."""
    if path.stat().st_size < _CHEAP_TO_PARSE and not is_gzipped(path):
        return 0
    if suffix_of(path) == ".json":
        return _json_rows(path)
    head = next(_blocks(path), b"").decode(errors="replace")
    _check_width(path, head)
    is_json = suffix_of(path) in JSON_SUFFIXES
    header = int(not is_json and _starts_with_header(head))
    lines, quoted, wordy = _survey(path, limits.MAX_ROWS + header)
    rows = lines - header
    if wordy or (rows > limits.MAX_ROWS and quoted and not is_json):
        rows = _parsed_rows(path, None if is_json else separator_of(path, head)) - header
    if rows > limits.MAX_ROWS:
        raise limits.too_many_rows(path)
    return rows


def _starts_with_header(head: str) -> bool:
    first_line = head.lstrip(_BYTE_ORDER_MARKS).partition("\n")[0]
    cells = re.split(r"[\s,;]+", first_line.strip())
    # pandas numbers its columns 0, 1, 2, …, which is a header although it holds no word.
    return not all(map(is_number, cells)) or cells[:2] == ["0", "1"]


def _blocks(path: Path) -> Iterator[bytes]:
    with opened(path) as file:
        while block := file.read(_BLOCK):
            yield block.replace(b"\0", b"")  # without its zeros, UTF-16 counts as ASCII does


def _whole_lines(path: Path) -> Iterator[bytes]:
    """Blocks that end where a line does."""
    rest = b""
    for block in _blocks(path):
        whole, end, rest = (rest + block.replace(b"\r", b"\n")).rpartition(b"\n")
        if len(rest) > limits.MAX_LINE_BYTES:
            raise InputError(
                f"{path} has a line of over {limits.MAX_LINE_BYTES:,} characters; the limit is "
                f"{limits.MAX_TEXT_LENGTH:,} for a text, and {limits.MAX_WIDTH:,} units a vector."
            )
        yield whole + end
    yield rest + b"\n"


def _survey(path: Path, most: int) -> tuple[int, bool, bool]:
    """The number of filled lines, whether any has quotes, and whether any may hold a long text."""
    lines = 0
    quoted = False
    wordy = False
    for block in _whole_lines(path):
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1
        lines += int(np.count_nonzero(lengths))
        quoted = quoted or b'"' in block
        for at in np.flatnonzero(lengths > limits.MAX_TEXT_LENGTH):
            letters = block[ends[at] - lengths[at] : ends[at]].translate(None, _IN_VECTORS)
            wordy = wordy or len(letters) > limits.MAX_TEXT_LENGTH / 4
        if wordy or lines > most:
            break
    return lines, quoted, wordy


def _parsed_rows(path: Path, separator: str | None) -> int:
    """The exact count, for when a quoted text may span lines or be too long. Nothing is kept."""
    lines = (
        line for block in _whole_lines(path) for line in block.decode(errors="replace").split("\n")
    )
    records: Iterable[Any] = csv.reader(lines, delimiter=separator) if separator else lines
    count = 0
    for count, record in enumerate(filter(None, records), 1):
        if not separator:
            long = len(record) > limits.MAX_TEXT_LENGTH
            record = json.loads(record.lstrip(_BYTE_ORDER_MARKS)).values() if long else ()
        for cell in record:
            if isinstance(cell, str) and len(cell) > limits.MAX_TEXT_LENGTH and cell[0] != "[":
                limits.check_text(f"A text on line {count} of {path}", len(cell))
        if count > limits.MAX_ROWS + 1:
            break
    return count


def _check_width(path: Path, head: str) -> None:
    """By the longest run of numbers in the first lines, be it a whole line or a list in a cell."""
    for line in head.split("\n", 3)[:3]:
        if len(line) <= 2 * limits.MAX_WIDTH:  # each number takes a digit and a separator
            continue
        for run in re.split(r"[\[\]]", line):
            if sum(map(run.count, ",;\t ")) < limits.MAX_WIDTH:
                continue
            numbers = [cell for cell in re.split(r"[\s,;]+", run) if is_number(cell)]
            fractions = sum("." in number for number in numbers)
            may_have_labels = len(numbers) < limits.MAX_WIDTH + _MOST_LABEL_COLUMNS
            width = fractions if may_have_labels else len(numbers)
            limits.check_size(str(path), 1, max(width, 1))


def _json_punctuation(path: Path) -> Iterator[Array]:
    """Block by block, the brackets and commas that are not inside a text."""
    in_text = 0
    split_escape = b""  # a backslash at the end of one block applies to the start of the next
    for block in _blocks(path):
        block = split_escape + block
        if b"\\" in block:
            block = block.replace(b"\\\\", b"").replace(b'\\"', b"")
        split_escape = b"\\" if block.endswith(b"\\") else b""
        marks = np.frombuffer(block.translate(None, _NOT_STRUCTURE), np.uint8)
        quotes = marks == ord('"')
        is_outside = (np.cumsum(quotes, dtype=np.uint8) + in_text) % 2 == 0
        in_text = (in_text + int(quotes.sum())) % 2
        yield marks[is_outside & ~quotes]


def _json_rows(path: Path) -> int:
    """The number of documents, or of items in one container at depth 1 or 2, whichever is most.
    Every layout that pandas writes has its rows at one of those depths."""
    depth = documents = most = 0
    open_items = {1: 1, 2: 1}  # by depth, the items so far in the container that is still open
    for marks in _json_punctuation(path):
        opens = (marks == ord("[")) | (marks == ord("{"))
        commas = marks == ord(",")
        steps = 2 * opens.astype(np.int8) + commas - 1  # 1 to open, -1 to close, 0 for a comma
        depths = depth + np.cumsum(steps, dtype=np.int32)
        depth = int(depths[-1]) if len(depths) else depth
        documents += int(np.sum(opens & (depths == 1)))
        for level, earlier in open_items.items():
            items = np.flatnonzero(commas & (depths == level))
            starts = np.flatnonzero(opens & (depths == level))
            # The commas of each container. The first began in an earlier block.
            counts = np.diff(np.searchsorted(items, starts), prepend=0, append=len(items))
            most = max(most, documents, earlier + int(counts[0]))
            open_items[level] = int(counts[-1]) + (1 if len(starts) else earlier)
        if most > limits.MAX_ROWS:
            raise limits.too_many_rows(path)
    return most
