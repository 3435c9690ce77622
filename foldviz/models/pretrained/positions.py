"""A few places in each of some texts: their states, and the answer when those are changed."""

from dataclasses import replace
from itertools import chain

import numpy as np
import torch

from foldviz.core.errors import InputError
from foldviz.core.progress import checkpoint, tracked
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.pooling import Pooling
from foldviz.models.pretrained import passes, resuming
from foldviz.models.pretrained.feeds import every_token
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.poolings import LAST, MARKED
from foldviz.models.pretrained.tokens import tokenize

# In tokens. Each position is patched at every layer, so each one more makes the map slower.
_BEFORE_THE_MARK = 1  # a decoder cannot see the marked word from there, so one is enough
_AFTER_THE_MARK = 3  # to show the word's effect being handed on to later tokens
_FROM_THE_END = 6  # with the last; in a text with no mark, nearest to where the answer is read
_COMMON = 0.5  # the share of the texts that must have a position for it to be shown


class TextPositions:
    """`names` are those of the places: around the marked word if texts have one, and else counted
    from the end. `has` (places, texts) says which of them each text has."""

    def __init__(self, loaded: Pretrained, texts: list[str], how: Observation) -> None:
        if loaded.processor is not None or how.table:
            raise InputError("A map by position needs a model that runs on texts.")
        is_marked = how.pooling == MARKED
        self._loaded = loaded
        self._how = replace(how, pooling=MARKED if is_marked else LAST)
        self._tokens = tokenize(loaded, texts, self._how)
        lengths = np.array([len(ids) for ids in self._tokens.ids])
        steps = (
            range(-_BEFORE_THE_MARK, _AFTER_THE_MARK + 1)
            if is_marked
            else range(1 - _FROM_THE_END, 0)
        )
        anchor = "marked" if is_marked else "last"
        places = {
            f"{anchor} {step:+d}".replace("-", "−") if step else anchor: self._tokens.starts + step
            for step in steps
        }
        inside = [(at >= loaded.stack.is_causal) & (at < lengths - 1) for at in places.values()]
        is_last = np.array_equal(self._tokens.starts, lengths - 1) and is_marked
        places["marked" if is_last else "last"] = lengths - 1
        if is_last:
            has = np.array(inside) | (np.array([*places]) == "marked")[:, None]
        else:
            has = np.array([*inside, np.ones(len(texts), bool)])
        common = has.mean(1) >= _COMMON
        self.names = [name for name, is_common in zip(places, common, strict=True) if is_common]
        self.has = has[common]
        self._from_end = np.where(has, np.array([*places.values()]) - lengths, -1)[common]
        self._states: dict[str, Array] = {}

    def states(self, layer: str) -> Array:
        """(places, texts, units)."""
        self._states = self._states or self._loaded.room.fit(self._captured)
        return self._states[layer]

    def unchanged(self, place: int, texts: Array) -> Array:
        """(texts, outputs), at each text's end, whatever the place."""

        def answer(some: Array) -> Array:
            batch = passes.make_batch(self._loaded, self._tokens, some, self._how)
            with torch.inference_mode():
                return as_array(passes.answer(self._loaded, batch))

        def in_batches() -> Array:
            batches = self._batches(texts)
            parts = [answer(texts[some]) for some in batches]
            return np.concatenate(parts)[np.concatenate(batches).argsort()]

        return self._loaded.room.fit(in_batches)

    def answers(self, layer: str, texts: Array, changes: Array) -> Array:
        """From (places, versions, texts, units) to the outputs at each text's end, likewise."""
        return self._loaded.room.fit(lambda: self._answers(layer, texts, changes))

    def _captured(self) -> dict[str, Array]:
        layers: dict[str, Array] = {}
        batches = chain.from_iterable(
            map(self._loaded.room.split, passes.rows_by_length(self._tokens))
        )
        for rows in tracked(list(batches), "Capturing each position"):
            batch = passes.make_batch(self._loaded, self._tokens, rows, self._how)
            for name, states in passes.capture(self._loaded, every_token(batch, 0))[0].items():
                by_text = as_array(states).reshape(len(rows), -1, states.shape[-1])
                if name not in layers:
                    layers[name] = np.zeros((*self.has.shape, by_text.shape[-1]), np.float32)
                layers[name][:, rows] = by_text[np.arange(len(rows)), self._from_end[:, rows]]
        return layers

    def _batches(self, texts: Array) -> list[Array]:
        """Indices into `texts`, for texts of one length."""
        lengths = np.array([len(self._tokens.ids[at]) for at in texts])
        alike = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
        return list(chain.from_iterable(map(self._loaded.room.split, alike)))

    def _answers(self, layer: str, texts: Array, changes: Array) -> Array:
        batches = self._batches(texts)
        parts = [self._batch_answers(layer, texts[some], changes[:, :, some]) for some in batches]
        return np.concatenate(parts, axis=2)[:, :, np.concatenate(batches).argsort()]

    def _batch_answers(self, layer: str, texts: Array, changes: Array) -> Array:
        """For texts of one length."""
        batch = passes.make_batch(self._loaded, self._tokens, texts, self._how)
        from_end = torch.as_tensor(self._from_end[:, texts])
        tail = (torch.arange(-batch.ids.shape[1], 0) >= from_end.min()).float()
        batch = replace(batch, pooling=Pooling(tail.expand(len(texts), -1)))
        answers = []
        with torch.inference_mode():
            ready = resuming.prepare(self._loaded, layer, batch)
            for positions, versions in zip(from_end, changes, strict=True):
                checkpoint()
                here = ready.at(positions)
                pieces = self._loaded.room.split(versions)
                outputs = [as_array(here.run(torch.as_tensor(some), None)) for some in pieces]
                answers.append(np.concatenate(outputs))
        return np.array(answers)
