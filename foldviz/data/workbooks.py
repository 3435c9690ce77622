"""Excel and OpenDocument workbooks, as rows of text cells."""

from pathlib import Path
from typing import Any

from foldviz.data.files import opened
from foldviz.data.grids import Grid
from foldviz.data.noted import left_out
from foldviz.data.splits import PART_NAMES
from foldviz.errors import InputError


def read_sheets(path: Path) -> tuple[dict[str, Grid], list[str]]:
    """The sheets named for parts of a split, or else the first; and a note on the others."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with opened(path) as file, CalamineWorkbook.from_filelike(file) as book:
        listed = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
        listed.sort(key=lambda one: one.visible != SheetVisibleEnum.Visible)
        sheets = {
            one.name: book.get_sheet_by_name(one.name, load_merged_cells=False) for one in listed
        }
        filled = [name for name, sheet in sheets.items() if sheet.start is not None]
        if not filled:
            raise InputError(f"{path} is empty.")
        parts = [name for part in PART_NAMES for name in filled if name.strip().casefold() == part]
        # A sheet of a line or two ahead of the table is a cover.
        tables = [name for name in filled if sheets[name].height > 2] or filled
        used = parts if len(parts) > 1 else tables[:1]
        grids = {name: [list(map(_text, row)) for row in sheets[name].to_python()] for name in used}
    others = [f"sheet {name!r}" for name in filled if name not in used]
    return grids, left_out(others, f"{path.name} is read from {' and '.join(map(repr, used))}")


def _text(cell: Any) -> str:
    """A workbook keeps every number as a float, where the sheet shows 1 and not 1.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)
