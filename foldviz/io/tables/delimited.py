"""CSV, TSV and space-separated files as rows of text cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.core.quantities.numbers import is_number
from foldviz.io.files import read_text, suffix_of, with_plain_line_ends, without_fence
from foldviz.io.limits import MAX_LINE_BYTES
from foldviz.io.tables.grids import SAMPLED_ROWS, Grid, is_blank, usual_width
from foldviz.io.tables.headers import has_header

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SPACED_VALUE = re.compile(r'"[^"]*"|TRUE|FALSE|NA|nan|-?inf')
_SEPARATORS = [",", ";", "\t", "|"]
_LIST = re.compile(r"\[[^\[\]\n]*\]")
_BARE_MARK = re.compile(r"[,;](?! )")  # in prose, a space follows
_DETECTOR_SAMPLE = 20_000  # characters; CleverCSV parses them once for each dialect that it tries
_PADDING_SAMPLE = 200_000  # characters; a longer sample, since a quoted cell may come late
csv.field_size_limit(MAX_LINE_BYTES)


def read_grid(path: Path) -> tuple[Grid, list[str]]:
    """Every row's cells, with none for an empty line; and notes on how they were read."""
    written, notes = read_text(path)
    declared = re.match(r"sep=(.)[\r\n]", written)  # Excel's way to name the separator
    written = written[declared.end() - 1 :] if declared else without_fence(written)
    text = with_plain_line_ends(written)
    separator = declared[1] if declared else separator_of(path, text)
    is_padded = _is_padded(text, separator)
    grid, ends = _records(path, written, separator, is_padded)
    if is_padded and separator != " " and not has_header(_full_rows(grid)):
        notes.append(f"In {path.name}, the space after each {separator!r} is not part of a cell.")
    header_width = next((len(row) for row in grid if not is_blank(row[1:])), 0)
    width = max(usual_width(grid), header_width)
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
    """CleverCSV decides, except in the cases that it gets wrong.

    It chooses whatever cuts the lines most evenly, so it takes the commas inside a TSV's texts, or
    inside a list, for separators. If it were offered spaces, it would split a label like "red car".
    """
    sample = _through_line_at(text, _DETECTOR_SAMPLE)
    is_tsv = suffix_of(path) == ".tsv"
    is_txt = suffix_of(path) == ".txt"
    if (is_tsv and "\t" in sample) or (is_txt and "\t" in sample.partition("\n")[0]):
        return "\t"
    # One line more, in case the header alone fills the sample.
    lines = _through_line_at(text, len(sample)).split("\n")
    body = [line for line in lines if line.strip() and not line.startswith("#")]
    if body and all(map(_is_spaced, body[1:] or body)):
        return " "
    if is_tsv:
        return _separator_in_misnamed_tsv(body) or "\t"
    import clevercsv

    dialect = clevercsv.Detector().detect(_LIST.sub("list", sample), delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _through_line_at(text: str, position: int) -> str:
    """The text up to the end of the line that holds `position`."""
    end = text.find("\n", position)
    return text if end < 0 else text[: end + 1]


def _separator_in_misnamed_tsv(lines: list[str]) -> str | None:
    """A TSV without tabs is one column of texts, unless all its lines are cut in the same way."""
    unquoted = (_QUOTED.sub("", line) for line in lines)
    patterns = {tuple(_BARE_MARK.findall(line)) for line in unquoted}
    if len(patterns) != 1 or len(lines) <= 2:  # two lines may agree by chance
        return None
    return next(iter(patterns.pop()), None)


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
    unquoted = _QUOTED.sub('"', text[:_PADDING_SAMPLE])
    lines = [line for line in unquoted.split("\n") if line.strip(separator + " ")]
    usual = Counter(line.count(separator) for line in lines).most_common(1)
    rows = (line for line in lines if line.count(separator) == usual[0][0] > 0)
    first = next((line for line in rows if not line.startswith("# ")), "")
    is_spaced_out = bool(first) and not re.search(rf"{mark}[^ ]", first)
    return is_spaced_out or bool(re.search(rf'{mark} +"', unquoted))


def _full_rows(grid: Grid) -> Grid:
    width = usual_width(grid)
    return [cells for cells in grid[:SAMPLED_ROWS] if len(cells) == width]


def _records(path: Path, text: str, separator: str, is_padded: bool) -> tuple[Grid, list[int]]:
    """The rows, and the line on which each ends. Line ends inside quotes stay as they are."""
    if separator == "\t":
        lines = with_plain_line_ends(text).removesuffix("\n").split("\n")
        first_tabbed = next((at for at, line in enumerate(lines) if "\t" in line), 0)
        body = lines[first_tabbed:]
        if len({line.count("\t") for line in body if line.strip()}) <= 1:
            # Each line is a whole row, so a lone quotation mark is part of its text.
            return [_tabbed(line) for line in lines], list(range(1, len(lines) + 1))
    if separator == " ":
        text = "\n".join(line.strip() for line in with_plain_line_ends(text).split("\n"))
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, strict=True, skipinitialspace=is_padded
    )
    grid = []
    ends = [0]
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
    first_start, first_end, first_cells = spans[0]
    sample = grid[:: 1 + len(grid) // 2000]
    whole = [cells for cells in sample if len(cells) == len(first_cells)]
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
    return (
        f"{path.name} has {len(spans):,} quoted text(s) that span several lines, each read as one "
        f"row; the first is on lines {first_start + 1} to {first_end}."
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
