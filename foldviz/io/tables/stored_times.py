"""Dates and lengths of time that a file or a library has typed, as a person would write them."""

from datetime import datetime, time, timedelta
from typing import Any

import numpy as np

from foldviz.core.quantities.time_spans import SECONDS_IN, longest_whole_unit


def written_times(cells: list[Any]) -> list[Any]:
    """Lengths are all in the longest unit that leaves them whole. Other cells stay as they are."""
    cells = [_from_numpy(cell) for cell in cells]
    unit = longest_whole_unit(
        [cell.total_seconds() for cell in cells if isinstance(cell, timedelta)]
    )
    has_times = any(isinstance(cell, datetime) and cell.time() != time() for cell in cells)

    def written(cell: Any) -> Any:
        if isinstance(cell, timedelta):
            amount = np.format_float_positional(cell.total_seconds() / SECONDS_IN[unit], trim="-")
            return f"{amount} {unit}" if amount == "1" else f"{amount} {unit}s"
        return cell.date() if isinstance(cell, datetime) and not has_times else cell

    return [written(cell) for cell in cells]


def _from_numpy(cell: Any) -> Any:
    """Python's own types stop at microseconds. NumPy's "not a time" becomes None."""
    if not isinstance(cell, np.datetime64 | np.timedelta64):
        return cell
    if np.datetime_data(cell.dtype)[0] in ("Y", "M"):  # no day is known, and no fixed length
        return None if np.isnat(cell) else str(cell)
    return cell.astype(f"{cell.dtype.char}8[us]").item()
