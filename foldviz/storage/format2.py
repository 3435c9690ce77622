"""Formats 1 and 2 knew no units. Their results hold only for the columns as they were read then."""

from dataclasses import replace

import numpy as np

from foldviz.core.quantities.names import Calendar
from foldviz.io.classes import Classes, classes_of
from foldviz.io.rows.readings import read_column
from foldviz.io.rows.rows import Rows


def as_they_were_read(rows: Rows) -> Rows:
    """With the order that each column had written out, wherever it would get another today."""
    orders = {}
    for name, column in rows.columns.items():
        classes = classes_of(column) if column.dtype == object else None
        if classes is None or classes.numbers is not None:
            continue
        today = read_column(name, column)
        is_calendar = isinstance(today.unit, Calendar) and _was_a_calendar(classes, today.unit)
        if is_calendar and rows.periods.get(name) in (None, today.unit.period):
            continue
        if name in rows.periods:
            orders[name] = _by_first_row(classes)
        elif today.classes.numbers is not None:
            orders[name] = ()
    return replace(rows, orders=orders)


def _was_a_calendar(classes: Classes, calendar: Calendar) -> bool:
    """Each level had to be the start of a name, and of a different one."""
    places = set()
    for level in classes.levels:
        place = calendar.read(level)
        if place and calendar.spelt(place).casefold().startswith(level.rstrip(".").casefold()):
            places.add(place)
    return len(places) == len(classes.levels)


def _by_first_row(classes: Classes) -> tuple[str, ...]:
    first_rows = np.unique(classes.codes[classes.codes >= 0], return_index=True)[1]
    return tuple(classes.levels[code] for code in first_rows.argsort())
