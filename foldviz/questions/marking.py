"""The word at which a new sentence is read, where the user has not put it in [[brackets]]."""

import re

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.palette import shortened
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.unit import Unit
from foldviz.io.splits import subsample
from foldviz.models.pretrained.poolings import MARK
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.store import recent

type Span = tuple[int, int]

# A word, with what lies inside a time, a price or a date, but not the punctuation round it.
_WORD = re.compile(r"(?:(?<!\w)[-−$€£¥])?\w+(?:(?<=\d)[-:./,]\d\w*|['’]\w+)*%?")
_MOST_TEXTS = 20_000  # whose marked words are collected; enough to meet all but the rarest
_MOST_QUOTED = 4  # words that a message lists


class NoSingleWord(InputError):
    """A sentence spells no value, or several. `problem` says which, without advice."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem} Put [[brackets]] round one word, and that marked word is read."


def needs_mark(study: BaseStudy) -> bool:
    """Whether each row is read at a marked word. Studies of tokens take a mark, but need none."""
    texts = study.rows.texts
    if not study.description.reads_marks or study.rows.inputs is not None or texts is None:
        return False
    return MARK.search(texts[0]) is not None


def with_mark(study: BaseStudy, text: str, feature: str | None = None) -> str:
    """The text as the model is to read it. If it lacks a mark that it needs, the one word that is
    a value of `feature` gets it; with no feature, the one word that the table marks too."""
    if MARK.search(text) or not needs_mark(study):
        return text
    if "[[" in text:
        raise InputError("The sentence has [[ with no word and ]] after it.")
    return marked_at(text, only_value_in(study, text, feature))


def only_value_in(study: BaseStudy, text: str, feature: str | None) -> Span:
    column = _column_of(study, feature)
    spans = values_in(study, text, feature)
    if len(spans) == 1:
        return spans[0]
    if not spans:
        sought = f"value of {column}" if column else "word that the table marks"
        raise NoSingleWord(f"No {sought} was found in the sentence.")
    quoted = ", ".join(f"“{shortened(text[start:end])}”" for start, end in spans[:_MOST_QUOTED])
    more = " and more" if len(spans) > _MOST_QUOTED else ""
    sought = f"values of {column}" if column else "words that the table marks"
    raise NoSingleWord(f"The sentence has {len(spans)} {sought}: {quoted}{more}.")


def marked_at(text: str, span: Span) -> str:
    start, end = span
    return f"{text[:start]}[[{text[start:end]}]]{text[end:]}"


def word_spans(text: str) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text)]


def _column_of(study: BaseStudy, feature: str | None) -> str | None:
    return study.rows.feature(feature).column if feature in study.features else feature


def values_in(study: BaseStudy, text: str, feature: str | None) -> list[Span]:
    """Words that are spelt as in the table go first, so that "may" is no rival to "March"."""
    marked_words, unit = _marked_words(study, _column_of(study, feature))
    words = word_spans(text)
    readable = [span for span in words if unit and unit.read(text[slice(*span)]) is not None]
    numbers = [span for span in readable if any(map(str.isdigit, text[slice(*span)]))]
    exact = _occurrences(marked_words, text, re.NOFLAG) + numbers
    return _outermost(exact or _occurrences(marked_words, text, re.IGNORECASE) + readable)


def _occurrences(words: frozenset[str], text: str, flags: re.RegexFlag) -> list[Span]:
    """Where any of the words stands whole, and not as a part of another."""
    folded = text.casefold()
    return [
        match.span()
        for word in words
        if word.casefold() in folded
        for match in re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text, flags)
    ]


def _outermost(spans: list[Span]) -> list[Span]:
    """In order, without those that lie inside another, as "York" does in "New York"."""
    kept: list[Span] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or end > kept[-1][1]:
            kept.append((start, end))
    return kept


@recent(costly=False)
def _marked_words(study: BaseStudy, column: str | None) -> tuple[frozenset[str], Unit | None]:
    """The words that are marked in the rows which have a value, and the unit in which most of
    them are written, if any. By that, 1850 is a year even if the table starts at 1900."""
    assert study.rows.texts is not None
    rows = np.arange(len(study.rows))
    unit: Unit = PLAIN
    if column is not None:
        shown = variable(study, column)
        rows = rows[shown.known]
        unit = shown.unit
    marks = map(MARK.search, study.rows.texts[subsample(rows, _MOST_TEXTS)])
    words = frozenset(mark[1].strip() for mark in marks if mark) - {""}
    readable = sum(unit.read(word) is not None for word in words)
    return words, unit if 2 * readable > len(words) else None
