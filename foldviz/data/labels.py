"""What a column of labels means: a binary feature, several, a number, or nothing to probe."""

import re
import unicodedata

import numpy as np

from foldviz.data.numbers import is_no_number, is_number, read_numbers, why_not_numbers
from foldviz.errors import InputError
from foldviz.values import Array, value

MAX_CLASSES = 20
_IGNORED = "-100"  # torch's label for rows that do not count
_YES = ("1", "true", "yes", "y", "t", "positive", "pos", "present", "on")
_NO = ("0", "-1", "false", "no", "n", "f", "negative", "neg", "absent", "off", "none")
_ID = re.compile(
    r"(?i:(^|[\W_])(ids?|idx|index|uuid|guid)( \(\d+\))?$|^unnamed|^(foldviz_)?row$|^__index_level)"
    r"|[a-z](Id|ID)$"
)


@value
class Feature:
    """`values` holds 1 and 0, or a number, for each row, and NaN where the label is missing."""

    name: str
    column: str
    values: Array
    numeric: bool = False
    present: str = "1"
    absent: str = "0"

    def as_binary(self) -> Array:
        """The labels, with a numeric feature split at its median."""
        if not self.numeric:
            return self.values
        return halved(self.values, self.values)

    @property
    def class_names(self) -> tuple[str, str]:
        """What to call the absent and the present class in a legend."""
        if self.numeric:
            return f"low {self.name}", f"high {self.name}"
        if self.present.casefold() in _YES and self.name == self.column:
            return f"no {self.name}", self.name
        return self.absent, self.present


@value
class Classes:
    """A column's distinct values, in order, and each row's index among them (-1 if empty)."""

    levels: tuple[str, ...]
    codes: Array
    numbers: Array | None

    def as_numbers(self) -> Array:
        assert self.numbers is not None
        return np.append(self.numbers, np.nan)[self.codes]


def halved(values: Array, reference: Array) -> Array:
    """1 above the median of `reference` and 0 below; ties go to whichever side would be empty."""
    middle = np.nanmedian(reference)
    above = values > middle if middle < np.nanmax(reference) else values >= middle
    return np.where(np.isnan(values), np.nan, above).astype(np.float32)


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
    keys = {cell: _key(cell) for cell in dict.fromkeys(cells)}
    distinct = set(keys.values()) - {""}
    if numbers_read := _numbers(distinct):
        return classes_of(np.array([numbers_read.get(keys[cell], np.nan) for cell in cells]))
    answers = distinct - {"na", "n/a", "nan", "null"}
    initials = len(answers) > 2 and all(len(answer) == 1 for answer in answers)  # as in T, N, F
    if (
        answers <= {*_YES, *_NO} - {"none"}
        and answers & set(_YES)
        and answers & set(_NO)
        and not initials
    ):
        if not {"-1", "0"} <= answers:
            keys = {
                cell: "1" if key in _YES else "0" if key in _NO else ""
                for cell, key in keys.items()
            }
    spelling = {key: cell.strip() for cell, key in reversed(keys.items()) if key}
    order = sorted(spelling)
    index = {key: at for at, key in enumerate(order)} | {"": -1}
    codes = np.array([index[keys[cell]] for cell in cells])
    return Classes(tuple(spelling[key] for key in order), codes, None)


def _key(cell: str) -> str:
    key = unicodedata.normalize("NFKC", cell).strip().casefold()
    return key.removesuffix(".") or key


def _numbers(keys: set[str]) -> dict[str, float] | None:
    """Each key's number, if all are numbers or say that there is none."""
    keys = {key for key in keys if not is_no_number(key)}
    if len(keys) < 2 or not (numbers := read_numbers(keys)):
        return None
    return numbers if max(map(abs, numbers.values())) <= 2**53 else None  # larger ids would merge


def _mostly_numbers(levels: list[str]) -> bool:
    digits = (re.sub(r"[.,\s'’]", "", level) for level in levels)
    return sum(map(is_number, digits)) > 0.9 * len(levels)


def without_strays(column: Array) -> tuple[Classes, list[str]]:
    """A yes-or-no column stays binary despite a typo or a row of totals, which are returned."""
    classes = classes_of(column)
    if classes.levels[:2] == (_IGNORED, "0") and 3 <= len(classes.levels) <= MAX_CLASSES:
        if classes.numbers is not None and classes.numbers[-1] < MAX_CLASSES:
            return classes_of(np.where(classes.codes == 0, np.nan, classes.as_numbers())), []
    counts = np.bincount(classes.codes + 1, minlength=len(classes.levels) + 1)[1:]
    usual = np.array([_key(level) in (*_YES, *_NO) for level in classes.levels[:6]], bool)
    if (
        not 3 <= len(counts) <= 5
        or usual.sum() < 2
        or usual.all()
        or counts[~usual].max() > 1
        or counts.sum() < 30
    ):
        return classes, []
    kept = np.array([*np.where(usual, classes.levels, ""), ""], object)[classes.codes]
    return classes_of(kept), [
        level for level, fine in zip(classes.levels, usual, strict=True) if not fine
    ]


def features_of(
    name: str, classes: Classes, requested: bool, numeric: bool = False
) -> list[Feature] | str:
    """The features in a column, or the reason why it is not probed."""
    levels, codes, requested = classes.levels, classes.codes, requested or numeric

    def indicator(level: int) -> Array:
        return np.where(codes < 0, np.nan, codes == level).astype(np.float32)

    if len(levels) < 2:
        return "it has only one value"
    if is_id(name) and not requested:
        return "it is an id"
    if len(levels) == 2:
        first, second = (level.casefold() for level in levels)
        present = int(not (second not in _YES and (first in _YES or second in _NO)))
        if second.startswith(("no ", "not", "non")) and second.endswith(first):
            present = 0
        return [
            Feature(name, name, indicator(present), False, levels[present], levels[1 - present])
        ]
    if classes.numbers is not None and (numeric or len(levels) > MAX_CLASSES):
        if not requested:
            return "it is numeric; name it among the features to score it by R²"
        numbers = classes.as_numbers()
        standard = (numbers - np.nanmean(numbers)) / np.nanstd(numbers)
        return [Feature(name, name, standard.astype(np.float32), numeric=True)]
    some = [level for level in levels[:5000] if not is_no_number(level)]
    if numeric or (len(levels) > MAX_CLASSES and _mostly_numbers(some) and not read_numbers(some)):
        cause = why_not_numbers([level for level in levels if not is_no_number(level)])
        if requested:
            raise InputError(f"The numeric column {name!r} {cause}.")
        return f"it {cause}"
    if len(levels) > len(codes) / 2:
        return "nearly every row has its own value"
    if len(levels) > (1000 if requested else MAX_CLASSES):
        return f"it has {len(levels):,} classes; name it among the features to probe up to 1,000"
    return [
        Feature(f"{name}={level}", name, indicator(at), False, level, f"not {level}")
        for at, level in enumerate(levels)
    ]
