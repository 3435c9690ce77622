"""Excel and OpenDocument workbooks, as rows of text cells."""

from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from foldviz.core.errors import InputError
from foldviz.io.files import opened, suffix_of
from foldviz.io.notes import left_out
from foldviz.io.splits import PART_NAMES
from foldviz.io.tables.grids import Grid
from foldviz.io.tables.number_formats import as_shown, unit_signs
from foldviz.io.tables.stored_times import written_times

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

type Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners


def read_sheets(path: Path) -> tuple[dict[str, Grid], list[str]]:
    """The sheets named for parts of a split, or else the first; and a note on the others."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with opened(path) as file, CalamineWorkbook.from_filelike(file) as book:
        listed = [info for info in book.sheets_metadata if info.typ == SheetTypeEnum.WorkSheet]
        listed.sort(key=lambda info: info.visible != SheetVisibleEnum.Visible)
        lists_merges = suffix_of(path) != ".ods"
        sheets = {
            info.name: book.get_sheet_by_name(info.name, load_merged_cells=lists_merges)
            for info in listed
        }
        filled = [name for name, sheet in sheets.items() if sheet.start is not None]
        if not filled:
            raise InputError(f"{path} is empty.")
        parts = [name for part in PART_NAMES for name in filled if name.strip().casefold() == part]
        # A sheet of a line or two ahead of the table is a cover.
        tables = [name for name in filled if sheets[name].height > 2] or filled
        used = parts if len(parts) > 1 else tables[:1]
        grids = {name: _grid(path, sheets[name]) for name in used}
    others = [f"sheet {name!r}" for name in filled if name not in used]
    return grids, left_out(others, f"{path.name} is read from {' and '.join(map(repr, used))}")


def _grid(path: Path, sheet: Any) -> Grid:
    rows = sheet.to_python()
    _fill_merged(rows, sheet.start, _merged_ranges(path, sheet))
    signs = unit_signs(path, sheet) if suffix_of(path) in (".xlsx", ".xlsm") else {}
    columns = [
        as_shown(written_times(list(column)), signs.get(at, {}))
        for at, column in enumerate(zip(*rows, strict=True))
    ]
    return [list(cells) for cells in zip(*columns, strict=True)]


def _merged_ranges(path: Path, sheet: Any) -> list[Range]:
    return (
        _merged_in_ods(path, sheet.name) if suffix_of(path) == ".ods" else sheet.merged_cell_ranges
    )


def _fill_merged(rows: list[list[Any]], start: tuple[int, int], ranges: list[Range]) -> None:
    """A merged cell holds its value at the top left alone. It is copied down, but not across:
    a cell that is merged across the columns is a title or a heading."""
    first_row, first_column = start
    for (top, left), (bottom, _) in ranges:
        spanned = rows[top - first_row : bottom - first_row + 1] if top >= first_row else []
        column = left - first_column
        if spanned and 0 <= column < len(spanned[0]):
            for cells in spanned[1:]:
                cells[column] = spanned[0][column]


def _merged_in_ods(path: Path, name: str) -> list[Range]:
    """The merged ranges of an OpenDocument sheet, which calamine does not list."""
    ranges = []
    with opened(path) as file, ZipFile(file) as archive:
        content = ElementTree.fromstring(archive.read("content.xml"))
    table = next(
        element for element in content.iter(f"{_ODS}table") if element.get(f"{_ODS}name") == name
    )
    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                ranges.append(((top, left), (top + height - 1, left)))
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))
    return ranges
