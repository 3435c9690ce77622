"""The tokens of a table's texts, for a study whose rows are tokens. They are kept in the cache."""

from functools import partial
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.progress import checkpoint, report
from foldviz.core.values import Array, digest
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry
from foldviz.io.limits import MAX_ROWS
from foldviz.io.rows.tokenised import Cut, Tokenised
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.excerpts import cuts_the_start, excerpt, token_count
from foldviz.models.pretrained.in_memory import load
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.opening import CAPTURE_VERSION

_TOKENS = "tokens"


def tokenised(
    source: Checkpoint, texts: Array, asked: Observation
) -> tuple[list[Tokenised], Array]:
    """Each text's tokens, and which of them all are rows. Labels are checked against these before
    the long capture."""
    key = digest("tokens", CAPTURE_VERSION, source.version, asked.chat, asked.date, texts)
    entry = Entry.for_key(key).fill(partial(_plan, source, texts, asked))
    table = np.array(entry.layer(_TOKENS), int)
    facts = entry.facts()
    names = np.array(facts["names"], object)[table[:, 1]]
    starts = np.flatnonzero(table[:, 0] == 0)[1:]
    cuts = {
        row: Cut(facts["cuts_the_start"], partial(_whole_count, source, texts[row]))
        for row in facts["cut"]
    }
    parts = zip(texts, np.split(names, starts), np.split(table[:, 2:], starts), strict=True)
    inputs = [
        Tokenised(text_names, spans[:, 1] > spans[:, 0], text, spans, cuts.get(row))
        for row, (text, text_names, spans) in enumerate(parts)
    ]
    return inputs, table[:, 0] >= facts["first"]


def _whole_count(source: Checkpoint, text: str) -> int:
    return token_count(load(source).tokenizer, text)


def _plan(source: Checkpoint, texts: Array, asked: Observation) -> Plan:
    loaded = load(source)
    from foldviz.models.pretrained.tokens import tokenize
    from foldviz.models.pretrained.typed_tokens import first_row_token
    from foldviz.models.pretrained.vocabulary import token_names

    first = first_row_token(loaded)
    report("Splitting the texts into tokens")
    with reading(source.name, "a model of texts"):
        _refuse_too_many(loaded.tokenizer, texts, loaded.limit, first)
        tokens = tokenize(loaded, texts.tolist(), asked)
    used, numbers = np.unique(np.concatenate(tokens.ids), return_inverse=True)
    positions = np.concatenate([np.arange(len(ids)) for ids in tokens.ids])
    table = np.column_stack([positions, numbers, np.concatenate(tokens.spans)])
    facts = {
        "names": token_names(loaded.tokenizer, used.tolist()),
        "first": first,
        "cut": tokens.cut,
        "cuts_the_start": cuts_the_start(loaded.tokenizer) and not asked.chat,
    }
    return Plan([np.arange(len(table))], lambda _: {_TOKENS: table}, facts, "Noting the tokens")


def _refuse_too_many(tokenizer: Any, texts: Array, limit: int, skipped: int) -> None:
    """A word is at least one token, and a character at most four. Only where those bounds leave
    it open are the tokens counted, and only until they are too many."""
    most = sum(min(4 * len(text), limit) for text in texts)
    if most <= MAX_ROWS:
        return
    words = [min(len(text.split(maxsplit=limit)), limit) for text in texts]
    at_least = sum(words) - skipped * len(texts)
    for text, counted in zip(texts, words, strict=True):
        if at_least > MAX_ROWS:
            raise InputError(
                f"The texts have at least {at_least:,} tokens, each of which would be a row; the "
                f"limit is {MAX_ROWS:,}. Use fewer texts, as with --sample."
            )
        checkpoint()
        count = token_count(tokenizer, text[excerpt(tokenizer, text, limit)])
        at_least += min(count, limit) - counted
