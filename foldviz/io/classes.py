"""The distinct values in a column of labels, however they are spelt."""

import re
from dataclasses import dataclass

import numpy as np

from foldviz.core.quantities.names import name_key
from foldviz.core.quantities.numbers import is_no_number, read_numbers
from foldviz.core.values import Array
from foldviz.core.variables.binary import NO, YES

MAX_CLASSES = 20  # each class costs a probe; past this, numbers are taken as continuous
LARGEST_EXACT = 2**53  # larger ids would merge as floats
IGNORED_LABEL = -100  # torch's label for rows and tokens that do not count
_ID = re.compile(
    r"(?i:(^|[\W_])(ids?|idx|index|uuid|guid)( \(\d+\))?$|^unnamed|^(foldviz_)?row$|^__index_level)"
    r"|[a-z](Id|ID)$"
)


@dataclass(frozen=True)
class Classes:
    """A column's distinct values, in order, and each row's index among them (-1 if empty)."""

    levels: tuple[str, ...]
    codes: Array
    numbers: Array | None

    def as_numbers(self) -> Array:
        assert self.numbers is not None
        return np.append(self.numbers, np.nan)[self.codes]


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def classes_of(column: Array) -> Classes:
    """Spellings that differ only in case, outer spaces or number format are one value."""
    if column.dtype != object:
        known = np.isfinite(column)
        numbers, inverse = np.unique(column[known], return_inverse=True)
        codes = np.full(len(column), -1)
        codes[known] = inverse
        return Classes(tuple(f"{number:.15g}" for number in numbers.tolist()), codes, numbers)
    cells = column.tolist()
    keys = {cell: name_key(cell) for cell in dict.fromkeys(cells)}
    distinct = set(keys.values()) - {""}
    if numbers_read := _numbers(distinct):
        return classes_of(np.array([numbers_read.get(keys[cell], np.nan) for cell in cells]))
    answers = distinct - {"na", "n/a", "nan", "null"}
    initials = len(answers) > 2 and all(len(answer) == 1 for answer in answers)  # as in T, N, F
    are_yes_or_no = answers <= {*YES, *NO} - {"none"} and not initials
    has_both_answers = answers & set(YES) and answers & set(NO)
    has_three_signs = {"-1", "0"} <= answers  # -1, 0 and 1 are three classes
    if are_yes_or_no and has_both_answers and not has_three_signs:
        bits = dict.fromkeys(YES, "1") | dict.fromkeys(NO, "0")
        keys = {cell: bits.get(key, "") for cell, key in keys.items()}
    spelling = {key: cell.strip() for cell, key in reversed(keys.items()) if key}
    order = sorted(spelling)
    index = {key: at for at, key in enumerate(order)} | {"": -1}
    codes = np.array([index[keys[cell]] for cell in cells])
    return Classes(tuple(spelling[key] for key in order), codes, None)


def _numbers(keys: set[str]) -> dict[str, float] | None:
    """Each key's number, if all are numbers or say that there is none."""
    keys = {key for key in keys if not is_no_number(key)}
    if len(keys) < 2 or not (numbers := read_numbers(keys)):
        return None
    return numbers if max(map(abs, numbers.values())) <= LARGEST_EXACT else None
