"""What a column's cells stand for. This is the one place that decides a column's type and unit."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.amounts import PLAIN, Amount, Coordinate
from foldviz.core.quantities.counting import Era, Ordinal
from foldviz.core.quantities.dates import Date
from foldviz.core.quantities.names import Calendar, Listed, name_key
from foldviz.core.quantities.numbers import is_no_number
from foldviz.core.quantities.times import Clock, Duration
from foldviz.core.quantities.unit import Ambiguous, Unit, commonest
from foldviz.core.values import Array
from foldviz.core.variables.binary import NO, YES
from foldviz.io.classes import IGNORED_LABEL, LARGEST_EXACT, MAX_CLASSES, Classes, classes_of

# Where two kinds can read a column equally well, the earlier is taken.
_KINDS: tuple[type[Unit], ...] = (Calendar, Ordinal, Era, Clock, Duration, Date, Coordinate, Amount)
_MOST_STRAYS = 0.05  # of the rows; a spelling that is commoner is a class, and no slip
_ROWS_TO_GLANCE_AT = 200  # enough to see that a column of free text is none of the kinds
_FEWEST_FOR_A_TYPO = 30  # rows; among fewer, a third answer that occurs once may be a class
_MOST_STRAYS_NAMED = 3  # spellings; enough to find them by, in a note of one line
_NO_VALUE = re.compile(r"unknown|missing|not available|n\.a|n\.d|tbd|nat|<na>|[-–—?]+")

type Guess = Callable[[Counter[str]], Unit | None]


@dataclass(frozen=True)
class Reading:
    """`strays` counts the cells that were left out. `doubt` says why a column that looks like a
    quantity is taken as plain classes; it follows the column's name."""

    classes: Classes
    unit: Unit = PLAIN
    strays: Counter[str] = field(default_factory=Counter)
    doubt: str | None = None

    def stray_notes(self, name: str) -> list[str]:
        cells = sorted(self.strays)
        if not cells:
            return []
        listed = ", ".join(repr(cell[:40]) for cell in cells[:_MOST_STRAYS_NAMED])
        if len(cells) > _MOST_STRAYS_NAMED:
            listed += ", …"
        if self.strays.total() == 1:
            return [f"{name}: the one row labelled {listed} counts as unlabelled."]
        return [f"{name}: the {self.strays.total():,} rows labelled {listed} count as unlabelled."]


@dataclass(frozen=True)
class _Attempt:
    """A column as one unit reads it. `misfits` neither are values nor say that there is none."""

    unit: Unit
    numbers: dict[str, float]
    rows_read: int
    misfits: Counter[str]

    @property
    def fits(self) -> bool:
        return self.misfits.total() <= _MOST_STRAYS * (self.misfits.total() + self.rows_read)

    @property
    def doubt(self) -> str:
        is_amount = isinstance(self.unit, Amount) and self.unit.counts
        kind = f"amounts in {self.unit.counts}" if is_amount else self.unit.kind
        return (
            f"holds {commonest(self.misfits)[:40]!r} among {kind}, and {self.misfits.total():,} "
            "such rows are too many to leave out"
        )


def read_column(
    name: str, column: Array, order: Sequence[str] | None = None, is_cycle: bool = False
) -> Reading:
    """`order` lists its values as the user gave them; an empty one means that there is none."""
    classes = classes_of(column)
    if order is not None:
        return _in_order(name, classes, order) if order else Reading(replace(classes, numbers=None))
    if classes.numbers is not None:
        classes = _without_ignored_label(classes)
        return _as_yes_or_no(classes) or Reading(classes)
    return _as_yes_or_no(classes) or _as_quantity(classes, is_cycle) or Reading(classes)


def _without_ignored_label(classes: Classes) -> Classes:
    assert classes.numbers is not None
    is_class_index = 3 <= len(classes.levels) <= MAX_CLASSES and classes.numbers[-1] < MAX_CLASSES
    if is_class_index and classes.levels[:2] == (str(IGNORED_LABEL), "0"):
        return classes_of(np.where(classes.codes == 0, np.nan, classes.as_numbers()))
    return classes


def _as_yes_or_no(classes: Classes) -> Reading | None:
    """Read a column as yes or no despite a typo or a row of totals, which is left out. A third
    answer that recurs, such as "maybe", is a class instead."""
    if not 3 <= len(classes.levels) <= 5:
        return None
    counts = np.array([*_rows_by_cell(classes).values()])
    if counts.sum() < _FEWEST_FOR_A_TYPO:
        return None
    is_answer = np.array([name_key(level) in (*YES, *NO) for level in classes.levels])
    if is_answer.sum() < 2 or is_answer.all() or counts[~is_answer].max() > 1:
        return None
    answers = np.array([*np.where(is_answer, classes.levels, ""), ""], object)[classes.codes]
    strays = Counter(np.array(classes.levels, object)[~is_answer].tolist())
    return Reading(classes_of(answers), strays=strays)


def _says_none(cell: str) -> bool:
    return is_no_number(cell) or bool(_NO_VALUE.fullmatch(name_key(cell)))


def _guesses(classes: Classes, is_cycle: bool) -> Iterator[tuple[re.Pattern[str], Guess]]:
    """The kinds that most rows look like."""
    codes = np.sort(classes.codes[classes.codes >= 0])
    glanced = [classes.levels[code] for code in codes[:: 1 + len(codes) // _ROWS_TO_GLANCE_AT]]
    glanced = [cell for cell in glanced if not _says_none(cell)]
    guesses: list[tuple[re.Pattern[str], Guess]] = [(kind.pattern, kind.of) for kind in _KINDS]
    if is_cycle:
        guesses.append((Calendar.pattern, Calendar.in_any_language))
    for pattern, guess in guesses:
        if 2 * sum(bool(pattern.fullmatch(cell)) for cell in glanced) > len(glanced):
            yield pattern, guess


def _rows_by_cell(classes: Classes) -> Counter[str]:
    counts = np.bincount(classes.codes + 1, minlength=len(classes.levels) + 1)[1:]
    return Counter(dict(zip(classes.levels, counts.tolist(), strict=True)))


def _attempt(rows: Counter[str], unit: Unit) -> _Attempt:
    numbers = {cell: number for cell in rows if (number := unit.read(cell)) is not None}
    # Beside two values, "unknown" may be a third answer; and "none" may be a dose.
    has_a_scale = len(set(numbers.values())) > 2

    def is_missing(cell: str) -> bool:
        return name_key(cell) != "none" and (
            _says_none(cell) if has_a_scale else is_no_number(cell)
        )

    misfits = {cell: rows[cell] for cell in rows if cell not in numbers and not is_missing(cell)}
    return _Attempt(unit, numbers, sum(rows[cell] for cell in numbers), Counter(misfits))


def _best_attempt(classes: Classes, is_cycle: bool) -> _Attempt | None:
    """The unit that reads the most rows, if any reads two values."""
    best: _Attempt | None = None
    for pattern, guess in _guesses(classes, is_cycle):
        rows = _rows_by_cell(classes)
        unit = guess(Counter({cell: rows[cell] for cell in filter(pattern.fullmatch, rows)}))
        attempt = None if unit is None else _attempt(rows, unit)
        if attempt is None or len(set(attempt.numbers.values())) < 2:
            continue
        if not attempt.misfits:
            return attempt
        if best is None or attempt.rows_read > best.rows_read:
            best = attempt
    return best


def _as_quantity(classes: Classes, is_cycle: bool) -> Reading | None:
    try:
        attempt = _best_attempt(classes, is_cycle)
    except Ambiguous as ambiguity:
        return Reading(classes, doubt=str(ambiguity))
    if attempt is None or attempt.misfits.total() >= attempt.rows_read:
        return None
    if max(map(abs, attempt.numbers.values())) > LARGEST_EXACT:
        return Reading(classes, doubt="holds whole numbers that are too large to tell apart")
    return _typed(classes, attempt) if attempt.fits else Reading(classes, doubt=attempt.doubt)


def _in_order(name: str, classes: Classes, order: Sequence[str]) -> Reading:
    attempt = _attempt(_rows_by_cell(classes), Listed(tuple(order)))
    if not attempt.fits:
        listed = ", ".join(map(repr, list(attempt.misfits)[:10]))
        raise InputError(f"The order of {name} leaves out {listed}. List every value.")
    return _typed(classes, attempt)


def _typed(classes: Classes, attempt: _Attempt) -> Reading:
    """Spellings of one number, such as Sep and Sept, become one level, named by the commonest."""
    rows = _rows_by_cell(classes)
    unit = attempt.unit
    numbers = attempt.numbers
    by_level = np.array([*(numbers.get(level, np.nan) for level in classes.levels), np.nan])
    typed = classes_of(by_level[classes.codes])
    strays = Counter({cell: rows[cell] for cell in rows if cell not in numbers})
    if isinstance(unit, Amount) and not unit.counts:
        return Reading(typed, PLAIN, strays)
    rarest_first = sorted(numbers, key=rows.__getitem__)
    spelling = {numbers[cell]: cell for cell in rarest_first}
    assert typed.numbers is not None
    levels = tuple(spelling[number] for number in typed.numbers.tolist())
    return Reading(replace(typed, levels=levels), unit, strays)
