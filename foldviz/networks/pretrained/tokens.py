"""From texts to a transformer's tokens, and which of those stand for each text."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np

from foldviz.errors import InputError
from foldviz.networks.pretrained.kinds import SENTENCE
from foldviz.networks.pretrained.model import Pretrained
from foldviz.networks.pretrained.observation import Observation, cut_note
from foldviz.networks.pretrained.poolings import (
    EVERY_TOKEN,
    FIRST,
    LAST,
    MARK,
    MARKED,
    OVER_ALL_TOKENS,
    without_mark,
)
from foldviz.progress import checkpoint
from foldviz.values import Array

_ASKS_THE_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_TEXTS_AT_ONCE = 512


@dataclass
class Tokens:
    """For each text: its `ids`, their segment `types`, and in `starts` its one token, or the first
    of all that count. `settings` go to a sentence encoder with every batch."""

    ids: list[list[int]]
    types: list[list[int]] | None
    starts: Array = field(default_factory=lambda: np.zeros(0, int))
    settings: dict[str, Any] = field(default_factory=dict)
    cut: int = 0
    prefixed: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    spans: list[Array] = field(default_factory=list)  # of each token in its text, if each is a row

    def at(self, places: Array, up_to_there: bool) -> Tokens:
        """One entry for each (text, position) of `places`, perhaps without the later tokens."""
        parts = [
            (text, slice(position + 1 if up_to_there else None))
            for text, position in places.tolist()
        ]
        ids, types = (
            one and [one[text][some] for text, some in parts] for one in (self.ids, self.types)
        )
        return Tokens(ids or [], types, places[:, 1], self.settings)


def tokenize(loaded: Pretrained, texts: Sequence[str], how: Observation) -> Tokens:
    if how.chat and not loaded.tokenizer.chat_template:
        raise InputError("This model has no chat template.")
    if loaded.kind == SENTENCE and not how.chat:
        tokens, prompts = _as_the_encoder_does(loaded, texts, how)
    else:
        tokens, prompts = _as_the_tokenizer_does(loaded, texts, how)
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
        tokens.starts = _marked_tokens(loaded, prompts, tokens, how)
    else:
        first = _first_to_count(loaded, tokens)
        tokens.starts = lengths - 1 if how.pooling == LAST else np.minimum(first, lengths - 1)
    tokens.notes = cut_note(tokens.cut, loaded.limit)
    if how.pooling == EVERY_TOKEN:
        tokens.spans = _spans(loaded, texts, prompts, tokens, how)
    elif loaded.stack.is_causal and not how.counts_first and not how.table:
        _keep_first_token_out(loaded, tokens, lengths, how.pooling)
    return tokens


def unmarked(text: str, how: Observation) -> str:
    return without_mark(text) if how.pooling == MARKED else text


def _as_the_tokenizer_does(
    loaded: Pretrained, texts: Sequence[str], how: Observation
) -> tuple[Tokens, list[str]]:
    """The tokens, and the prompts that they came from, with their marks."""
    prompts = [_as_chat(loaded, text, how) if how.chat else text for text in texts]
    options = dict(add_special_tokens=not how.chat, verbose=False)
    whole = loaded.tokenizer([unmarked(prompt, how) for prompt in prompts], **options)
    ids, types = list(whole["input_ids"]), whole.get("token_type_ids")
    long = [row for row, tokens in enumerate(ids) if len(tokens) > loaded.limit]
    for row in long:
        if how.chat:
            prompts[row] = _shortened_chat(loaded, texts[row], how)
        cut = loaded.tokenizer(
            unmarked(prompts[row], how), truncation=True, max_length=loaded.limit, **options
        )
        ids[row] = cut["input_ids"]
        if types:
            types[row] = cut["token_type_ids"]
    return Tokens(ids, _if_any(types), cut=len(long)), prompts


def _as_the_encoder_does(
    loaded: Pretrained, texts: Sequence[str], how: Observation
) -> tuple[Tokens, list[str]]:
    """With the prompt, chat template and limit that `encode()` would use."""
    from foldviz.networks.pretrained.sentence import default_prompt

    prompt, tokens = default_prompt(loaded.model), Tokens([], [])

    def features(some: Sequence[str], **text: Any) -> dict[str, Any]:
        checkpoint()
        options = {"text": text, "chat_template": _dated_template(loaded, how)}
        plain = [unmarked(one, how) for one in some]
        return loaded.model.preprocess(plain, prompt=prompt or None, processing_kwargs=options)

    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        found = features(texts[start : start + _TEXTS_AT_ONCE])
        real = found["attention_mask"].bool().numpy()
        for name, rows in (("input_ids", tokens.ids), ("token_type_ids", tokens.types)):
            if name in found and rows is not None:
                rows += [
                    row[own].tolist() for row, own in zip(found[name].numpy(), real, strict=True)
                ]
        tokens.settings = {key: found[key] for key in ("modality", "prompt_length") if key in found}
    tokens.types = _if_any(tokens.types)
    tokens.cut = sum(
        features([text], max_length=loaded.limit + 1)["input_ids"].shape[1] > loaded.limit
        for text, ids in zip(texts, tokens.ids, strict=True)
        if len(ids) == loaded.limit
    )
    return tokens, [prompt + text for text in texts]


def _if_any(types: list[list[int]] | None) -> list[list[int]] | None:
    """Most tokenizers give only zeros, which is what a model assumes anyway."""
    return types if types and any(map(any, types)) else None


def _dated_template(loaded: Pretrained, how: Observation) -> dict[str, Any]:
    """The chat template with the day of capture written in, since it would ask for today's."""
    if not how.date:
        return {}
    day = datetime.fromisoformat(how.date)
    template = _ASKS_THE_DATE.sub(
        lambda call: json.dumps(day.strftime(call[2])), loaded.tokenizer.get_chat_template()
    )
    return {"chat_template": template}


def _as_chat(loaded: Pretrained, text: str, how: Observation) -> str:
    message = [{"role": "user", "content": text}]
    return loaded.tokenizer.apply_chat_template(
        message, tokenize=False, add_generation_prompt=True, **_dated_template(loaded, how)
    )


def _shortened_chat(loaded: Pretrained, text: str, how: Observation) -> str:
    """The user's text is cut, since the end of the template is what asks for the answer."""
    options = dict(add_special_tokens=False, verbose=False)
    spans = loaded.tokenizer(text, return_offsets_mapping=True, **options)["offset_mapping"]
    count = len(spans)
    while count > 0:
        prompt = _as_chat(loaded, text[: spans[count - 1][1]], how)
        excess = len(loaded.tokenizer(unmarked(prompt, how), **options)["input_ids"]) - loaded.limit
        if excess <= 0:
            return prompt
        count -= excess
    raise InputError(f"The chat template alone fills the model's {loaded.limit} tokens.")


def _marked_tokens(
    loaded: Pretrained, prompts: list[str], tokens: Tokens, how: Observation
) -> Array:
    """The last token of each marked word."""
    options = dict(add_special_tokens=not how.chat, return_offsets_mapping=True, verbose=False)
    whole = loaded.tokenizer([unmarked(prompt, how) for prompt in prompts], **options)
    positions = []
    for row, prompt in enumerate(prompts):
        mark, spans = MARK.search(prompt), whole["offset_mapping"][row]
        start, end = (mark.start(), mark.end() - 4) if mark else (0, 0)
        inside = [at for at, span in enumerate(spans) if span[0] < end and span[1] > start]
        through = slice(inside[-1] + 1 if inside else 0)
        if not inside or whole["input_ids"][row][through] != tokens.ids[row][through]:
            which = f"Row {row}" if len(prompts) > 1 else "The text"
            raise InputError(
                f"{which} has no marked word, such as [[Monday]], that can be found among its "
                f"first {loaded.limit} tokens."
            )
        positions.append(inside[-1])
    return np.array(positions)


def _spans(
    loaded: Pretrained, texts: Sequence[str], prompts: list[str], tokens: Tokens, how: Observation
) -> list[Array]:
    """A token of a prompt or a template, or a start or end mark, has an empty one."""
    options = dict(add_special_tokens=not how.chat, return_offsets_mapping=True, verbose=False)
    spans = []
    for row, (text, prompt, ids) in enumerate(zip(texts, prompts, tokens.ids, strict=True)):
        checkpoint()
        found = loaded.tokenizer(prompt, truncation=True, max_length=loaded.limit, **options)
        start = len(prompt) - len(text) if prompt.endswith(text) else prompt.rfind(text.strip())
        if (found["input_ids"] or ids) != ids or start < 0:
            raise InputError(f"The tokens of row {row} cannot be traced back to its text.")
        lead = 0 if prompt.endswith(text) else len(text) - len(text.lstrip())
        own = (np.array(found["offset_mapping"] or [(0, 0)]) - start + lead).clip(0, len(text))
        spans.append(
            np.maximum(
                own, np.where(own[:, :1] == own[:, 1:], np.maximum.accumulate(own[:, 1:]), 0)
            )
        )
    return spans


def _first_to_count(loaded: Pretrained, tokens: Tokens) -> int:
    if "prompt_length" not in tokens.settings:
        return 0
    from foldviz.networks.pretrained.sentence import pools_its_prompt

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
