"""Steers for the user's own calls of the model: the token that each acts on, and what it adds."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.intervention import Intervention
from foldviz.core.palette import shortened
from foldviz.core.values import Array
from foldviz.intervene.value_move import ValueMove
from foldviz.io.rows.token_rows import POSITION
from foldviz.models.pretrained.poolings import marked_range, without_mark
from foldviz.questions.answers import steer_from
from foldviz.questions.base_study import BaseStudy, patch_point
from foldviz.questions.marking import (
    NoSingleWord,
    Span,
    marked_at,
    needs_mark,
    only_value_in,
    values_in,
    word_spans,
)
from foldviz.questions.moves import is_spelt_in_texts, move_for_new_rows, value_move

if TYPE_CHECKING:
    from foldviz.models.user_calls import Host

type Token = int | str
type Where = Token | Sequence[Token] | None

_SAY_WHERE = 'Say which token to steer, as in at=3, at=-1 or at="March".'


@contextmanager
def steering_calls(
    study: BaseStudy,
    asked: Intervention,
    to: Mapping[str, Any],
    by: Mapping[str, Any],
    at: Where | Mapping[str, Where],
    own: Mapping[str, Any],
) -> Iterator[Any]:
    """`asked` gives the layer, and the path and `without` that all the variables share."""
    from foldviz.models.user_calls import host_of, shifting_calls

    names = [*to, *by]
    if not names:
        raise InputError('Name a variable and its value, as in month="June" or by={"month": 1}.')
    if len(set(names)) < len(names):
        raise InputError("Give each variable a value to steer to or a step to steer by, not both.")
    places = at if isinstance(at, Mapping) else dict.fromkeys(names, at)
    for name in {*places, *own} - set(names):
        raise InputError(f"at= or own= names {name!r}, which is not being steered.")
    patch_point(study, asked.layer)
    host = host_of(study.network, asked.layer)
    shifts = []
    for name in names:
        # With no rows left out, the shape is fitted as it is for a typed sentence.
        unset = replace(asked, feature=name, rows=())
        steer = steer_from(study, unset, to.get(name), by.get(name))
        move = value_move(study, steer)
        is_spelt = host.tokenizer is not None and is_spelt_in_texts(study, steer)
        where = _checked(study, host, places.get(name))
        shifts.append(_VariableShift(study, host, steer, move, is_spelt, where, own.get(name)))
    with shifting_calls(host, shifts):
        yield host.model


def _checked(study: BaseStudy, host: Host, where: Any) -> Where:
    if where is None:
        if study.rows.inputs is not None:
            raise InputError(f"Every token is a row of this study. {_SAY_WHERE}")
        return None
    where = _plain(where)
    for token in where if isinstance(where, list) else [where]:
        if isinstance(token, bool) or not isinstance(token, Integral | str) or token == "":
            raise InputError(f"at= takes a token's index or a word, not {token!r}.")
        if isinstance(token, str) and host.tokenizer is None:
            raise InputError("This study has no tokenizer to find a word with. Give at= an index.")
    return where


def _plain(given: Any) -> Any:
    """An array, a tensor or a tuple as a list."""
    if hasattr(given, "tolist"):
        return given.tolist()
    return list(given) if isinstance(given, tuple) else given


def _for_each_row(option: str, given: Any, count: int) -> list[Any]:
    if not isinstance(given, list):
        return [given] * count
    if len(given) != count:
        raise InputError(
            f"{option}= lists {len(given)} entries, but the model was given {count} rows. Each "
            "beam or returned sequence counts as a row."
        )
    return given


@dataclass(frozen=True)
class _VariableShift:
    """Unless the user gave each row's `own` value, a prompt's word gives it, if the variable
    `is_spelt` in the study's texts."""

    study: BaseStudy
    host: Host
    steer: Intervention
    move: ValueMove
    is_spelt: bool
    where: Where
    own: Any

    def positions(
        self, texts: list[list[int]] | None, lengths: list[int] | None
    ) -> list[int] | None:
        if self.where is None and (texts is None or not needs_mark(self.study)):
            return None
        if lengths is None:
            raise InputError(f"{self.steer.layer} has no state for each token. Leave at= out.")
        tokens = _for_each_row("at", self.where, len(lengths))
        positions = []
        for row, (token, length) in enumerate(zip(tokens, lengths, strict=True)):
            if token is None or isinstance(token, str):
                assert texts is not None
                positions.append(self._token_of_word(texts[row], token))
            elif -length <= token < length:
                positions.append(token % length)
            else:
                raise InputError(f"Row {row} has {length} tokens, so it has no token {token}.")
        return positions

    def changes(
        self, x: Array, texts: list[list[int]] | None, positions: list[int] | None
    ) -> Array:
        own: Sequence[Array | None]
        if self.own is None:
            unknown = [None] * len(x)
            own = list(map(self._own_value, texts or unknown, positions or unknown, strict=True))
        else:
            written = _for_each_row("own", _plain(self.own), len(x))
            own = list(map(self.move.value_axis.place, written))
        move = move_for_new_rows(self.move, x, own)
        return move.changes(np.arange(len(x)), [self.steer.setting])[0]

    def _own_value(self, ids: list[int] | None, position: int | None) -> Array | None:
        """What the steered word spells, or with no position the text's last word."""
        if self.steer.feature == POSITION and self.study.rows.inputs is not None:
            return np.array(position, float)
        if ids is None or not self.is_spelt:
            return None
        text = self._text(ids)
        if position is None:
            return self.move.value_axis.in_text(text)
        values = values_in(self.study, text, self.steer.feature) if needs_mark(self.study) else []
        for start, end in (*values, *word_spans(text)):
            if self._last_token(ids, text[:end]) == position:
                return self.move.value_axis.in_text(marked_at(text[start:end], (0, end - start)))
        return None

    def _token_of_word(self, ids: list[int], word: str | None) -> int:
        """The last token of that word, or else of the one word that is a value."""
        text = self._text(ids)
        _, end = self._value_span(text) if word is None else _word_span(text, word)
        position = self._last_token(ids, text[:end])
        if position == 0 and self.host.is_decoder:
            raise InputError(
                f"In “{shortened(text)}” that word is the first token, whose state in a decoder "
                "is huge and nearly the same for every word. Put a word or the start token first."
            )
        return position

    def _value_span(self, text: str) -> Span:
        if "[[" in text:
            raise InputError(
                f"The model would read the [[brackets]] too, so leave them out. {_SAY_WHERE}"
            )
        try:
            return only_value_in(self.study, text, self.steer.feature)
        except NoSingleWord as error:
            raise InputError(f"“{shortened(text)}”: {error.problem} {_SAY_WHERE}") from None

    def _text(self, ids: list[int]) -> str:
        from foldviz.models.user_calls import text_of

        return text_of(self.host.tokenizer, ids)

    def _last_token(self, ids: list[int], beginning: str) -> int:
        """The token that completes this `beginning` of the text. It is found by decoding, since the
        user may have tokenised the text in any way, such as with a chat template."""

        def completes(position: int) -> bool:
            return self._text(ids[: position + 1]).startswith(beginning)

        return bisect_left(range(len(ids)), True, key=completes)


def _word_span(text: str, word: str) -> Span:
    """`word` may be a phrase with one [[marked]] word, to tell that from others like it."""
    word = word.strip()
    phrase = without_mark(word)
    start, end = marked_range(word) or (0, len(phrase))
    matches = list(re.finditer(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))
    if len(matches) != 1:
        raise InputError(
            f"“{shortened(phrase)}” must occur once in “{shortened(text)}”, but occurs "
            f'{len(matches)} times. Give at= an index, or a phrase such as "until [[March]]".'
        )
    return matches[0].start() + start, matches[0].start() + end
