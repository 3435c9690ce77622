"""From texts to a transformer's tokens, and which of those stand for each text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import checkpoint
from foldviz.core.values import Array
from foldviz.models.pretrained.chat import as_chat, dated_template, frame_lengths
from foldviz.models.pretrained.excerpts import cuts_the_start, excerpt, token_count
from foldviz.models.pretrained.kinds import SENTENCE
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation, cut_note
from foldviz.models.pretrained.offsets import ids_and_offsets
from foldviz.models.pretrained.poolings import (
    EVERY_TOKEN,
    FIRST,
    LAST,
    MARKED,
    OVER_ALL_TOKENS,
    marked_range,
    without_mark,
)

_TEXTS_AT_ONCE = 512  # enough to keep a fast tokenizer busy, yet quick to cancel


@dataclass
class Tokens:
    """For each text: its `ids`, their segment `types`, and in `starts` its one token, or the first
    of all that count. `settings` go to a sentence encoder with every batch."""

    ids: list[list[int]]
    types: list[list[int]] | None
    starts: Array = field(default_factory=lambda: np.zeros(0, int))
    settings: dict[str, Any] = field(default_factory=dict)
    cut: list[int] = field(default_factory=list)  # the texts that were longer than the limit
    prefixed: list[int] = field(default_factory=list)  # the texts that were given a start token
    notes: list[str] = field(default_factory=list)
    spans: list[Array] = field(default_factory=list)  # of each token in its text, if each is a row

    def at(self, places: Array, up_to_there: bool) -> Tokens:
        """One entry for each (text, position) of `places`, perhaps without the later tokens."""
        parts = [
            (text, slice(position + 1 if up_to_there else None))
            for text, position in places.tolist()
        ]
        ids = [self.ids[text][some] for text, some in parts]
        types = self.types and [self.types[text][some] for text, some in parts]
        return Tokens(ids, types, places[:, 1], self.settings)


@dataclass(frozen=True)
class _Prompt:
    """What the tokenizer is given. Its characters from `first` up to `last` are the user's own,
    and lie `shift` later in the user's text."""

    text: str
    first: int
    last: int
    shift: int


def tokenize(loaded: Pretrained, texts: Sequence[str], how: Observation) -> Tokens:
    if how.chat and not loaded.tokenizer.chat_template:
        raise InputError("This model has no chat template.")
    plain = [unmarked(text, how) for text in texts]
    from_the_end = cuts_the_start(loaded.tokenizer) and not how.chat
    parts = [excerpt(loaded.tokenizer, text, loaded.limit, from_the_end) for text in plain]
    encode = (
        _as_the_encoder_does if loaded.kind == SENTENCE and not how.chat else _as_the_tokenizer_does
    )
    tokens, prompts = encode(loaded, plain, parts, how)
    known = loaded.core.config.get_text_config().vocab_size
    for row, ids in enumerate(tokens.ids):
        if not ids:
            ids.append(_start_token(loaded))
        if max(ids) >= known:
            raise InputError(
                f"The tokenizer is not that of {loaded.title}: row {row} has token {max(ids):,}, "
                f"but the model has only {known:,}."
            )
    lengths = np.array([len(ids) for ids in tokens.ids])
    if how.pooling == MARKED:
        tokens.starts = _marked_tokens(loaded, texts, prompts, tokens, how)
    else:
        first = _first_to_count(loaded, tokens)
        tokens.starts = lengths - 1 if how.pooling == LAST else np.minimum(first, lengths - 1)
    tokens.notes = cut_note(len(tokens.cut), loaded.limit)
    if how.pooling == EVERY_TOKEN:
        tokens.spans = _token_spans(loaded, prompts, tokens, how)
    elif loaded.stack.is_causal and not how.counts_first and not how.table:
        _keep_first_token_out(loaded, tokens, lengths, how.pooling)
    return tokens


def unmarked(text: str, how: Observation) -> str:
    return without_mark(text) if how.pooling == MARKED else text


def _as_the_tokenizer_does(
    loaded: Pretrained, texts: list[str], parts: list[slice], how: Observation
) -> tuple[Tokens, list[_Prompt]]:
    """The tokens of those `parts` of the texts, and the prompts that they came from."""
    if how.chat:
        frame = frame_lengths(loaded.tokenizer, how)
        prompts = [
            _chat_prompt(loaded, text[part], frame, how)
            for text, part in zip(texts, parts, strict=True)
        ]
    else:
        prompts = [_plain_prompt("", text, part) for text, part in zip(texts, parts, strict=True)]
    options = dict(add_special_tokens=not how.chat, verbose=False)
    ids: list[list[int]] = []
    types: list[list[int]] = []
    for start in range(0, len(prompts), _TEXTS_AT_ONCE):
        checkpoint()
        some = [prompt.text for prompt in prompts[start : start + _TEXTS_AT_ONCE]]
        encoded = loaded.tokenizer(some, **options)
        ids += encoded["input_ids"]
        types += encoded.get("token_type_ids") or []
    long = [row for row, tokens in enumerate(ids) if len(tokens) > loaded.limit]
    for row in long:
        checkpoint()
        if how.chat:
            prompts[row] = _shortened_chat(loaded, texts[row][parts[row]], frame, how)
        cut = loaded.tokenizer(
            prompts[row].text, truncation=True, max_length=loaded.limit, **options
        )
        ids[row] = cut["input_ids"]
        if types:
            types[row] = cut["token_type_ids"]
    return Tokens(ids, _if_any(types), cut=long), prompts


def _as_the_encoder_does(
    loaded: Pretrained, whole: list[str], parts: list[slice], how: Observation
) -> tuple[Tokens, list[_Prompt]]:
    """With the prompt, chat template and limit that `encode()` would use."""
    from foldviz.models.pretrained.sentence import default_prompt

    prompt = default_prompt(loaded.model)
    tokens = Tokens([], [])
    texts = [text[part] for text, part in zip(whole, parts, strict=True)]

    def features(some: Sequence[str], **text: Any) -> dict[str, Any]:
        checkpoint()
        options = {"text": text, "chat_template": dated_template(loaded.tokenizer, how)}
        return loaded.model.preprocess(some, prompt=prompt or None, processing_kwargs=options)

    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        encoded = features(texts[start : start + _TEXTS_AT_ONCE])
        real = encoded["attention_mask"].bool().numpy()
        for name, rows in (("input_ids", tokens.ids), ("token_type_ids", tokens.types)):
            if name in encoded and rows is not None:
                rows += [
                    row[is_real].tolist()
                    for row, is_real in zip(encoded[name].numpy(), real, strict=True)
                ]
        tokens.settings = {
            key: encoded[key] for key in ("modality", "prompt_length") if key in encoded
        }
    tokens.types = _if_any(tokens.types)
    tokens.cut = [
        row
        for row, ids in enumerate(tokens.ids)
        if len(ids) == loaded.limit
        and features([texts[row]], max_length=loaded.limit + 1)["input_ids"].shape[1] > loaded.limit
    ]
    return tokens, [
        _plain_prompt(prompt, text, part) for text, part in zip(whole, parts, strict=True)
    ]


def _if_any(types: list[list[int]] | None) -> list[list[int]] | None:
    """The segment types, or None if all are zero, which is what a model assumes anyway."""
    return types if types and any(map(any, types)) else None


def _plain_prompt(lead: str, text: str, part: slice) -> _Prompt:
    prompt = lead + text[part]
    return _Prompt(prompt, len(lead), len(prompt), part.start - len(lead))


def _chat_prompt(
    loaded: Pretrained, text: str, frame: tuple[int, int], how: Observation
) -> _Prompt:
    prompt = as_chat(loaded.tokenizer, text, how)
    first = frame[0]
    last = len(prompt) - frame[1]
    start = text.find(prompt[first:last])  # a template may trim the spaces around a text
    if start < 0:  # or it has rewritten the text, and then no token can be traced back
        return _Prompt(prompt, 0, -1, 0)
    return _Prompt(prompt, first, last, start - first)


def _shortened_chat(
    loaded: Pretrained, text: str, frame: tuple[int, int], how: Observation
) -> _Prompt:
    """The user's text is cut, since the end of the template is what asks for the answer."""
    _, offsets = ids_and_offsets(loaded.tokenizer, text, add_special_tokens=False)
    count = len(offsets)
    while count > 0:
        prompt = _chat_prompt(loaded, text[: offsets[count - 1, 1]], frame, how)
        excess = token_count(loaded.tokenizer, prompt.text) - loaded.limit
        if excess <= 0:
            return prompt
        count -= excess
    raise InputError(f"The chat template alone fills the model's {loaded.limit} tokens.")


def _traced(loaded: Pretrained, prompt: _Prompt, how: Observation) -> tuple[list[int], Array]:
    """The prompt's tokens, and where each lies in the user's text. A token of a template, or a
    start or end mark, has an empty span."""
    checkpoint()
    ids, offsets = ids_and_offsets(
        loaded.tokenizer,
        prompt.text,
        add_special_tokens=not how.chat,
        truncation=True,
        max_length=loaded.limit,
    )
    return ids, offsets.clip(prompt.first, prompt.last) + prompt.shift


def _marked_tokens(
    loaded: Pretrained,
    texts: Sequence[str],
    prompts: list[_Prompt],
    tokens: Tokens,
    how: Observation,
) -> Array:
    """The last token of each marked word."""
    positions = []
    for row, (text, prompt) in enumerate(zip(texts, prompts, strict=True)):
        ids, spans = _traced(loaded, prompt, how)
        start, end = marked_range(text) or (0, 0)
        inside = tokens_within(spans, start, end)
        through = slice(inside[-1] + 1 if len(inside) else 0)
        is_cut_short = len(ids) == loaded.limit and spans[:, 1].max() < end
        if not len(inside) or is_cut_short or ids[through] != tokens.ids[row][through]:
            which = f"Row {row}" if len(prompts) > 1 else "The text"
            raise InputError(
                f"{which} has no marked word, such as [[Monday]], that can be found among its "
                f"first {loaded.limit} tokens."
            )
        positions.append(inside[-1])
    return np.array(positions)


def tokens_within(spans: Array, start: int, end: int) -> Array:
    """The positions of the tokens that overlap those characters."""
    return np.flatnonzero((spans[:, 0] < end) & (spans[:, 1] > np.maximum(start, spans[:, 0])))


def _token_spans(
    loaded: Pretrained, prompts: list[_Prompt], tokens: Tokens, how: Observation
) -> list[Array]:
    every = []
    for row, prompt in enumerate(prompts):
        ids, spans = _traced(loaded, prompt, how)
        if (ids or tokens.ids[row]) != tokens.ids[row] or prompt.last < prompt.first:
            raise InputError(f"The tokens of row {row} cannot be traced back to its text.")
        spans = spans if ids else np.zeros((1, 2), int)
        # An empty span is put where the tokens before it end.
        is_empty = spans[:, :1] == spans[:, 1:]
        every.append(np.where(is_empty, np.maximum.accumulate(spans[:, 1:]), spans))
    return every


def _first_to_count(loaded: Pretrained, tokens: Tokens) -> int:
    if "prompt_length" not in tokens.settings:
        return 0
    from foldviz.models.pretrained.sentence import pools_its_prompt

    return 0 if pools_its_prompt(loaded.model) else int(tokens.settings["prompt_length"])


def _keep_first_token_out(loaded: Pretrained, tokens: Tokens, lengths: Array, pooling: str) -> None:
    """A decoder parks spare attention on its first token, whose state is huge and says almost
    nothing about the word. Where nothing else could stand for a text, a start token goes first."""
    at_first = tokens.starts == 0
    if pooling in (FIRST, LAST):
        if at_first.any():
            tokens.notes.append(
                f"{at_first.sum():,} rows are read at their first token, whose state in a decoder "
                "is huge and nearly the same for every word. Put some words before it."
            )
        return
    needy = at_first if pooling == MARKED else lengths == 1
    tokens.prefixed = np.flatnonzero(needy).tolist()
    for row in tokens.prefixed:
        tokens.ids[row] = [_start_token(loaded), *tokens.ids[row]][: loaded.limit]
        if tokens.types:
            tokens.types[row] = [0, *tokens.types[row]][: loaded.limit]
    tokens.starts = np.maximum(tokens.starts, 1)
    if pooling in OVER_ALL_TOKENS:
        tokens.notes.append("Pooling leaves out the first token, whose state in a decoder is huge.")
    if tokens.prefixed:
        tokens.notes.append(
            f"{len(tokens.prefixed):,} rows would be read at their first token, whose state in a "
            "decoder is huge, so the model's start token was put before them."
        )


def _start_token(loaded: Pretrained) -> int:
    tokenizer = loaded.tokenizer
    named = (tokenizer.bos_token_id, tokenizer.eos_token_id, tokenizer.cls_token_id)
    return next((token for token in named if token is not None), 0)
