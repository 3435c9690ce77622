"""A few places in each of some texts: their states, and the answer when those are changed."""

from dataclasses import replace

import numpy as np
import torch

from foldviz.data.arrays import as_array
from foldviz.errors import InputError
from foldviz.networks.pooling import Pooling
from foldviz.networks.pretrained import passes, resuming
from foldviz.networks.pretrained.feeds import every_token
from foldviz.networks.pretrained.model import Pretrained
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.pretrained.poolings import LAST, MARKED
from foldviz.networks.pretrained.tokens import tokenize
from foldviz.progress import checkpoint, tracked
from foldviz.values import Array

_BEFORE_THE_MARK, _AFTER_THE_MARK, _FROM_THE_END = 1, 3, 6


class TextPositions:
    """`names` are those of the places: around the marked word if texts have one, and else counted
    from the end. `has` (places, texts) says which of them each text has."""

    def __init__(self, loaded: Pretrained, texts: list[str], how: Observation) -> None:
        if loaded.processor is not None or how.table:
            raise InputError("A map by position needs a model that runs on texts.")
        is_marked = how.pooling == MARKED
        self._loaded, self._how = loaded, replace(how, pooling=MARKED if is_marked else LAST)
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
        has = (
            np.array([*inside, np.ones(len(texts), bool)])
            if not is_last
            else np.array(inside) | (np.array([*places]) == "marked")[:, None]
        )
        common = has.mean(1) >= 0.5
        self.names = [name for name, is_common in zip(places, common, strict=True) if is_common]
        self.has = has[common]
        self._from_end = np.where(has, np.array([*places.values()]) - lengths, -1)[common]
        self._states: dict[str, Array] = {}

    def states(self, layer: str) -> Array:
        """(places, texts, units)."""
        batches = () if self._states else passes.rows_by_length(self._tokens)
        for rows in tracked(batches, "Capturing each position"):
            batch = passes.make_batch(self._loaded, self._tokens, rows, self._how)
            for name, found in passes.capture(self._loaded, every_token(batch, 0))[0].items():
                own = as_array(found).reshape(len(rows), -1, found.shape[-1])
                kept = self._states.setdefault(
                    name, np.zeros((*self.has.shape, own.shape[-1]), np.float32)
                )
                kept[:, rows] = own[np.arange(len(rows)), self._from_end[:, rows]]
        return self._states[layer]

    def answers(self, layer: str, texts: Array, changes: Array) -> Array:
        """From (places, versions, texts, units) to the outputs at each text's end, likewise."""
        lengths, answers = np.array([len(self._tokens.ids[at]) for at in texts]), None
        for length in np.unique(lengths):
            some = np.flatnonzero(lengths == length)
            from_end = torch.as_tensor(self._from_end[:, texts[some]])
            batch = passes.make_batch(self._loaded, self._tokens, texts[some], self._how)
            tail = (torch.arange(-length, 0) >= from_end.min()).float().expand(len(some), -1)
            with torch.inference_mode():
                ready = resuming.prepare(self._loaded, layer, replace(batch, pooling=Pooling(tail)))
                for at, positions in enumerate(from_end):
                    checkpoint()
                    found = as_array(
                        ready.at(positions).run(torch.as_tensor(changes[at][:, some]), None)
                    )
                    answers = (
                        np.empty((*changes.shape[:3], found.shape[-1]), "f")
                        if answers is None
                        else answers
                    )
                    answers[at][:, some] = found
        assert answers is not None
        return answers
