"""CSV, TSV and space-separated files as rows of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import is_number
from foldviz.io.files import read_text, suffix_of, with_plain_line_ends
from foldviz.io.limits import MAX_LINE_BYTES
from foldviz.io.tables.grids import Grid, is_blank, usual_width
from foldviz.io.tables.headers import has_header

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SPACED_VALUE = re.compile(r'"[^"]*"|TRUE|FALSE|NA|nan|-?inf')
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LENGTH = 200_000  # characters
csv.field_size_limit(MAX_LINE_BYTES)


def read_grid(path: Path) -> tuple[Grid, list[str]]:
    """Every row's cells, with none for an empty line; and notes on how they were read."""
    written, notes = read_text(path)
    declared = re.match(r"sep=(.)[\r\n]", written)  # Excel's way to name the separator
    if declared or written.startswith("```"):  # or pasted with its Markdown fence
        written = re.sub(r"\A[^\r\n]*|(?<=[\r\n])```\s*\Z", "", written)
    text = with_plain_line_ends(written)
    separator = declared[1] if declared else separator_of(path, text)
    is_padded = _is_padded(text, separator)
    grid, ends = _records(path, written, separator, is_padded)
    if is_padded and separator != " " and not has_header(_full_rows(grid)):
        notes.append(f"In {path.name}, the space after each {separator!r} is not part of a cell.")
    width = max(usual_width(grid), next((len(row) for row in grid if not is_blank(row[1:])), 0))
    for line, cells in zip(ends, grid, strict=True):
        if len(cells) > width and not is_blank(cells[width:]) and not cells[0].startswith("# "):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells where the other lines have {width}. "
                f"Put quotes around any text that contains {separator!r}."
            )
    if ends and ends[-1] > len(grid):
        notes.append(_on_spanning_texts(path, text.split("\n"), grid, ends, separator))
    return grid, notes


def separator_of(path: Path, text: str) -> str:
    sample = text[: text.find("\n", 20_000) + 1 or None]
    if "\t" in {".tsv": sample, ".txt": sample.partition("\n")[0]}.get(suffix_of(path), ""):
        return "\t"
    second_end = text.find("\n", len(sample))  # very long lines still need one below the header
    lines = [line for line in text[: second_end + 1 or None].split("\n") if line.strip()]
    body = [line for line in lines if not line.startswith("#")]
    if body and all(map(_is_spaced, body[1:] or body)):
        return " "
    if suffix_of(path) == ".tsv":  # one column of texts, unless each line has the same bare marks
        marks = {tuple(re.findall(r"[,;](?! )", re.sub(r'"[^"]*"', "", line))) for line in body}
        return next(iter(marks.pop()), "\t") if len(marks) == 1 and len(body) > 2 else "\t"
    import clevercsv

    sample = re.sub(r"\[[^\[\]\n]*\]", "list", sample)  # a list's commas separate no cells
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _is_spaced(line: str) -> bool:
    """Values with spaces between, as NumPy and R write them, or a word and then its vector."""
    cells = re.findall(r'(?:"[^"]*"|[^ ])+', line[:2000])[:20]
    values = [is_number(cell) or bool(_SPACED_VALUE.fullmatch(cell)) for cell in cells]
    return len(cells) > 1 and all(values[1:]) and (values[0] or len(cells) > 3)


def _is_padded(text: str, separator: str) -> bool:
    """Whether a space after a separator is only layout, as in a file that was typed by hand. It
    is if the first row has one after each, or if a quoted cell follows one. Otherwise it belongs
    to the cell: " word" is another token than "word"."""
    if separator in " \t":
        return separator == " "
    mark = re.escape(separator)
    unquoted = _QUOTED.sub('"', text[:_SAMPLE_LENGTH])
    lines = [line for line in unquoted.split("\n") if line.strip(separator + " ")]
    usual = Counter(line.count(separator) for line in lines).most_common(1)
    rows = (line for line in lines if line.count(separator) == usual[0][0] > 0)
    first = next((line for line in rows if not line.startswith("# ")), "")
    is_spaced_out = bool(first) and not re.search(rf"{mark}[^ ]", first)
    return is_spaced_out or bool(re.search(rf'{mark} +"', unquoted))


def _full_rows(grid: Grid) -> Grid:
    width = usual_width(grid)
    return [cells for cells in grid[:5000] if len(cells) == width]


def _records(path: Path, text: str, separator: str, is_padded: bool) -> tuple[Grid, list[int]]:
    """The rows, and the line on which each ends. Line ends inside quotes stay as they are."""
    if separator == "\t":
        lines = with_plain_line_ends(text).removesuffix("\n").split("\n")
        body = lines[next((at for at, line in enumerate(lines) if "\t" in line), 0) :]
        if len({line.count("\t") for line in body if line.strip()}) <= 1:
            # Each line is a whole row, so a lone quotation mark is part of its text.
            return [_tabbed(line) for line in lines], list(range(1, len(lines) + 1))
    if separator == " ":
        text = "\n".join(line.strip() for line in with_plain_line_ends(text).split("\n"))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=is_padded
    )
    grid, ends = [], [0]
    try:
        for cells in reader:
            grid.append(cells)
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {ends[-1] + 1}: a quotation mark does not pair up."
        ) from error
    return grid, ends[1:]


def _tabbed(line: str) -> list[str]:
    cells = line.split("\t") if line else []
    if '"' not in line:
        return cells
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _on_spanning_texts(
    path: Path, lines: list[str], grid: Grid, ends: list[int], separator: str
) -> str:
    """A quoted text may span lines. But if those lines look like rows, two stray quotation marks
    have merged them."""
    spans = [
        (start, end, cells)
        for start, end, cells in zip([0, *ends], ends, grid, strict=False)
        if end - start > 1
    ]
    whole = [cells for cells in grid[:: 1 + len(grid) // 2000] if len(cells) == len(spans[0][2])]
    usual = [_usual_cells(column) for column in zip(*whole, strict=True)]
    for start, end, cells in spans:
        column = next(at for at, cell in enumerate(cells) if "\n" in cell or "\r" in cell)
        filled = [line.split(separator) for line in lines[start:end] if line.strip()]
        fitting = sum(_looks_like_a_row(parts, column, usual) for parts in filled)
        if fitting > max(1, len(filled) / 2):
            raise InputError(
                f"{path}, line {start + 1}: a quotation mark opens here and closes on line {end}, "
                "which would merge these rows into one text. Put quotes around each text and "
                "double those inside it, or save the table as JSON Lines."
            )
    start, end, _ = spans[0]
    return (
        f"{path.name} has {len(spans):,} quoted text(s) that span several lines, each read as one "
        f"row; the first is on lines {start + 1} to {end}."
    )


def _usual_cells(column: tuple[str, ...]) -> set[str] | None:
    """The kinds of cell in a column of labels or numbers, and None for one of free text."""
    kinds = set(map(_kind, column[1:]))
    return kinds if len(kinds) <= max(2, len(column) / 3) else None


def _kind(cell: str) -> str:
    return "0" if is_number(cell) else cell.strip()


def _looks_like_a_row(parts: list[str], text_column: int, usual: list[set[str] | None]) -> bool:
    if len(parts) < len(usual):
        return False

    def fits() -> Iterator[bool]:
        for at, kinds in enumerate(usual):
            if at != text_column and kinds is not None:  # the text may hold separators itself
                yield _kind(parts[at if at < text_column else at - len(usual)]) in kinds

    return set(fits()) == {True}
