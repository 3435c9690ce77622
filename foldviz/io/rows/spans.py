"""Labels for tokens, from labelled spans of characters as annotation tools write them."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.io.rows.tokenised import Tokenised

_NO_SPAN = "none"
_LABEL_KEYS = ("label", "labels", "entity", "entity_group", "type", "tag", "category", "class")
_UNKNOWN = "[UNK]"  # in a tagger's words, for letters that it lacks
_OTHER_KEYS = {"start", "end", "text", "word", "id"}
# Tools written in JavaScript count UTF-16 units, and some others bytes; with each unit's size.
_OTHER_COUNTINGS = (("utf-16-le", 2), ("utf-8", 1))


def span_labels(name: str, lists: list[Any], inputs: Sequence[Tokenised]) -> list[Any]:
    """A token takes the label of a span that it overlaps."""
    values: list[Any] = []
    for at, (items, tokens) in enumerate(zip(lists, inputs, strict=True)):
        values += _labels_in(f"{name!r}, row {at} (counting from 0)", items, tokens)
    labels = set(values) - {None, _NO_SPAN}
    if labels == {"yes"} or all(isinstance(label, int | float) for label in labels):
        outside = "no" if labels == {"yes"} else 0 if labels == {1} else None
        values = [outside if value == _NO_SPAN else value for value in values]
    return values


def _labels_in(where: str, items: list[Any] | None, tokens: Tokenised) -> list[Any]:
    text = tokens.text
    spans = tokens.spans
    if text is None or spans is None:
        raise InputError(f"{where}, holds a list for each position, where one label is needed.")
    is_labelled = items is not None
    labels = np.array([_NO_SPAN if real and is_labelled else None for real in tokens.real], object)
    for item in items or ():
        with reading(f"The labels {where},", "spans: [start, end] or [start, end, label]"):
            if isinstance(item, dict):
                item = _from_object(where, item.get("value", item), text)
            elif len(item) > 3 and all(isinstance(part, str) for part in item[2:4]):
                item = _with_its_text(where, item, text)
            start, end = int(item[0]), int(item[1])
            label = _one_label(where, item[2]) if len(item) > 2 else "yes"
        if not 0 <= start < end <= len(text):
            raise InputError(
                f"In {where}, the span {start} to {end} is not within its {len(text)} characters."
            )
        stop = start + len(text[start:end].rstrip())
        inside = (spans[:, 0] < stop) & (spans[:, 1] > start) & tokens.real
        if set(labels[inside]) - {_NO_SPAN, label}:
            raise InputError(f"In {where}, spans with different labels share a token.")
        labels[inside] = label
    return labels.tolist()


def _from_object(where: str, span: dict[str, Any], text: str) -> tuple[Any, ...]:
    start, end = int(span["start"]), int(span["end"])
    if isinstance(quoted := span.get("text") or span.get("word"), str) and _UNKNOWN not in quoted:
        start, end = _checked(where, text, start, end, quoted)
    labels = [span[key] for key in _LABEL_KEYS if span.get(key) is not None]
    others = [key for key in span if key not in _OTHER_KEYS and isinstance(span[key], str | list)]
    if others and not labels:
        raise InputError(f"In {where}, a span has no 'label'. If that is {others[0]!r}, rename it.")
    return start, end, *labels[:1]


def _with_its_text(where: str, span: Sequence[Any], text: str) -> tuple[Any, ...]:
    """[start, end, words, label], or with the label before the words."""
    start, end = int(span[0]), int(span[1])
    quoted, label = span[2:4]
    if _letters(label) == _letters(text[start:end]):
        quoted, label = label, quoted
    return *_checked(where, text, start, end, quoted), label


def _letters(words: str) -> str:
    """A tagger reports its words as its tokenizer left them: lower case, ## and no accents."""
    plain = unicodedata.normalize("NFKD", words.replace("##", "")).casefold()
    return "".join(
        letter for letter in plain if not (letter.isspace() or unicodedata.combining(letter))
    )


def _one_label(where: str, label: Any) -> Any:
    if not isinstance(label, list | tuple):
        return label
    if len(label) != 1:
        raise InputError(f"In {where}, a span has {len(label)} labels, where one is needed.")
    return label[0]


def _checked(where: str, text: str, start: int, end: int, quoted: str) -> tuple[int, int]:
    """The range of characters at which the text has the span's own `quoted` words."""
    if _letters(text[start:end]) == _letters(quoted):
        return start, end
    for encoding, size in _OTHER_COUNTINGS:
        encoded = text.encode(encoding, "replace")
        first, last = (len(encoded[: size * at].decode(encoding, "ignore")) for at in (start, end))
        if _letters(text[first:last]) == _letters(quoted):
            return first, last
    raise InputError(
        f"In {where}, the span {start} to {end} says that it is {quoted[:40]!r}, but the text has "
        f"{text[start:end][:40]!r} there."
    )
