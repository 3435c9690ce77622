"""CSV and TSV files as rows of text cells, and what their first rows mean."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from foldviz.data.limits import MAX_WIDTH
from foldviz.errors import InputError

Grid = list[list[str]]
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
csv.field_size_limit(MAX_WIDTH * 32)  # one cell may hold a whole vector


def read_grid(path: Path) -> Grid:
    """Every row from the header on, blank ones included, padded to one width."""
    import clevercsv

    text = path.read_text(encoding="utf-8-sig")
    separator = "\t"
    if path.suffix.lower() != ".tsv":
        sample = text[: text.find("\n", 20_000) + 1 or None]
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        separator = (dialect and dialect.delimiter) or ","
    numbered = _records(path, text, separator)
    if text.startswith("```"):  # pasted with its Markdown fence
        numbered = [(line, cells) for line, cells in numbered[1:] if cells != ["```"]]
    widths = Counter(len(cells) for _, cells in numbered if not is_blank(cells))
    if not widths:
        raise InputError(f"{path} is empty.")
    width = max(widths, key=lambda count: (widths[count], count))
    start = next(
        (at for at, (_, cells) in enumerate(numbered) if not _is_preamble(cells, width)), 0
    )
    width = max(width, len(numbered[start][1]))
    for line, cells in numbered[start:]:
        if not is_blank(cells[width:]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells where the other lines have {width}. "
                f"Put quotes around any text that contains {separator!r}."
            )
    return [(cells + [""] * width)[:width] for _, cells in numbered[start:]]


def is_blank(cells: list[str]) -> bool:
    return not any(cell.strip() for cell in cells)


def split_header(path: Path, grid: Grid, expected: int | None) -> tuple[list[str], Grid]:
    """Column names and body. With `expected` rows known, the count says if there is a header."""
    filled = [cells for cells in grid if not is_blank(cells)]
    if expected is None:
        return filled[0], filled[1:]
    header_likely = _looks_like_header(filled)
    # A blank line may be a row with no labels rather than padding.
    for rows in (filled, grid):
        if len(rows) == expected + 1:
            return rows[0], rows[1:]
        if len(rows) == expected and not header_likely:
            width = len(rows[0])
            return ["label"] if width == 1 else [f"label{i + 1}" for i in range(width)], rows
    raise InputError(
        f"There are {expected} vectors, but {path} has {len(filled) - header_likely} label rows."
    )


def _records(path: Path, text: str, separator: str) -> list[tuple[int, list[str]]]:
    lines = text.removesuffix("\n").split("\n")
    if separator == "\t" and len({line.count("\t") for line in lines if "\t" in line}) <= 1:
        body = lines[next((at for at, line in enumerate(lines) if "\t" in line), 0) :]
        # Each line is a whole row, so a lone quotation mark is part of its text.
        if "\t" not in text or all("\t" in line for line in body if line.strip()):
            return [
                (number, [_unquoted(cell) for cell in line.split("\t")])
                for number, line in enumerate(lines, 1)
            ]
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True, skipinitialspace=True)
    records: list[tuple[int, list[str]]] = []
    try:
        records.extend((reader.line_num, cells) for cells in reader)
    except csv.Error as error:
        line = records[-1][0] + 1 if records else 1
        raise InputError(f"{path}, line {line}: a quotation mark does not pair up.") from error
    return records


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _is_preamble(cells: list[str], width: int) -> bool:
    """A blank line, or a title: text in the first cell alone."""
    return is_blank(cells) or (width > 1 and (is_blank(cells[1:]) or cells[0].startswith("# ")))


def _looks_like_header(rows: Grid) -> bool:
    """Whether the first row holds a word above a column of numbers or of two values."""
    for first, *rest in zip(*rows, strict=True):
        levels = set(rest) - {""}
        if first.strip() and first not in levels and not is_number(first) and len(rest) >= 10:
            if len(levels) == 2 or all(map(is_number, levels)):
                return True
    return False


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+−]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", cell))
