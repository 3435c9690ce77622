"""The units that an Excel sheet shows its numbers in. calamine reads only the numbers."""

import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from foldviz.io.files import opened

_LOCALE_CODE = re.compile(r"\[\$([^-\]]*)[^\]]*\]")  # [$€-407] shows €, and [$-409] nothing
_SHOWN_SIGN = re.compile("[%°$£¥₠-₿]")
_HUNDREDTHS = "hundredths"
_STYLES = "xl/styles.xml"


def unit_signs(path: Path, sheet: Any) -> dict[int, dict[int, str]]:
    """By column and row of calamine's `sheet`: the sign that a number is shown with, if any."""
    from openpyxl.reader.excel import load_workbook

    signs: dict[int, dict[int, str]] = defaultdict(dict)
    with opened(path) as file, warnings.catch_warnings(action="ignore"):  # on parts that it skips
        if not _has_signs(ZipFile(file)):  # this second reader is ten times as slow
            return signs
        book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        top, left = sheet.start
        bottom, right = sheet.end
        rows = book[sheet.name].iter_rows(top + 1, bottom + 1, left + 1, right + 1)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                if type(cell.value) in (int, float) and (sign := _sign_in(cell.number_format)):
                    signs[column][row] = sign
    return signs


def as_shown(cells: list[Any], signs: dict[int, str]) -> list[str]:
    """One column as text. If its numbers show one sign, so do any that were left unformatted."""
    distinct = set(signs.values())
    usual = distinct.pop() if len(distinct) == 1 else ""
    numbers = [cell for cell in cells if type(cell) in (int, float)]
    # As text, 1.125 beside a whole number could pass for 1,125; 1.1250 could not.
    may_mislead = bool(signs) or any(100 <= abs(cell) < 1000 and cell % 1 == 0 for cell in numbers)
    return [_text(cell, signs.get(row, usual), may_mislead) for row, cell in enumerate(cells)]


def _has_signs(archive: ZipFile) -> bool:
    from openpyxl.styles.numbers import BUILTIN_FORMATS
    from openpyxl.styles.stylesheet import Stylesheet

    if _STYLES not in archive.namelist():
        return False
    styles = Stylesheet.from_tree(ElementTree.fromstring(archive.read(_STYLES)))
    built_in = (BUILTIN_FORMATS.get(style.numFmtId, "") for style in styles.cellXfs.xf)
    return any(map(_sign_in, (*built_in, *styles.custom_formats.values())))


def _sign_in(number_format: str) -> str:
    """A bare % shows the number times 100. In quotes or after a backslash, it is only a sign."""
    shown = _LOCALE_CODE.sub(r"\1", number_format)
    if "%" in re.sub(r'"[^"]*"|\\.', "", shown):
        return _HUNDREDTHS
    sign = _SHOWN_SIGN.search(shown)
    return sign[0] if sign else ""


def _text(cell: Any, sign: str, may_mislead: bool) -> str:
    if type(cell) not in (int, float):
        return str(cell)
    if sign == _HUNDREDTHS:
        cell = float(f"{100 * cell:.13g}")
        sign = "%"
    # A workbook keeps every number as a float, where the sheet shows 1 and not 1.0.
    digits = str(int(cell)) if cell.is_integer() else str(cell)
    if may_mislead and re.search(r"\.\d{3}$", digits):
        digits += "0"
    return digits + sign if sign in ("%", "°") else sign + digits
