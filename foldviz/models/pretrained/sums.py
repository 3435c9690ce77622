"""Whether a block's stream of states grows by what one of its modules gave."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import Tensor

from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array

_UNEXPLAINED = 1e-3  # of the part's own length; a second branch leaves far more
_ROUNDINGS = 2  # each sum is rounded to the model's precision, and two parts make two sums
_LEAST_KEPT = 0.05  # a sum that keeps less of the earlier states is not the stream


@dataclass(frozen=True)
class Step:
    """States that were seen during a trial, and when."""

    time: int
    states: Tensor

    def is_like(self, other: Step) -> bool:
        mine = self.states
        theirs = other.states
        return mine.shape[-1] == theirs.shape[-1] and mine.numel() == theirs.numel()

    def equals(self, other: Step) -> bool:
        return self.is_like(other) and torch.equal(
            self.states.flatten(), other.states.flatten().to(self.states)
        )

    @property
    def by_token(self) -> Array:
        return as_array(self.states).reshape(-1, self.states.shape[-1]).astype(float)


def added_scales(
    candidates: dict[str, list[Step]], stream: list[Step]
) -> dict[str, tuple[int, float]]:
    """For each part that is added: which of its `candidates` is, and times what.

    `stream` holds all states that may be the stream at some moment. Parts are added one after the
    other, or both at once.
    """
    distinct: list[Step] = []
    for step in sorted(stream, key=lambda step: step.time):
        if not any(step.equals(earlier) for earlier in distinct):
            distinct.append(step)
    added = {}
    for part, steps in candidates.items():
        for at, step in enumerate(steps):
            if part not in added and (scales := _scales([step], distinct)):
                added[part] = at, scales[0]
    if added or len(candidates) < 2:
        return added
    for choice in product(*(enumerate(steps) for steps in candidates.values())):
        if scales := _scales([step for _, step in choice], distinct):
            indices = [at for at, _ in choice]
            return dict(zip(candidates, zip(indices, scales, strict=True), strict=True))
    return {}


def _scales(parts: list[Step], stream: list[Step]) -> list[float] | None:
    """If some later states are some earlier ones plus multiples of the parts, those multiples."""
    earlier = [step for step in stream if step.time < min(part.time for part in parts)]
    later = [step for step in stream if step.time > max(part.time for part in parts)]
    pairs = list(product(earlier, later))
    if any(_is_plain_sum(before, parts, after) for before, after in pairs):
        return [1.0] * len(parts)
    return next(filter(None, (_fitted(before, parts, after) for before, after in pairs)), None)


def _terms(before: Step, parts: list[Step], after: Step) -> tuple[Array, Array]:
    """The terms of a sum as columns, and their supposed total. Each token is scaled to count
    alike, or a decoder's huge first one would hide any error."""
    lengths = np.linalg.norm(after.by_token, axis=1, keepdims=True) + 1e-30
    terms = [(step.by_token / lengths).ravel() for step in (before, *parts)]
    return np.column_stack(terms), (after.by_token / lengths).ravel()


def _explains(terms: Array, weights: Array, total: Array, after: Step) -> bool:
    rounding = _ROUNDINGS * torch.finfo(after.states.dtype).eps * np.linalg.norm(total)
    allowed = _UNEXPLAINED * np.linalg.norm(terms[:, 1:] @ weights[1:]) + rounding
    return bool(np.linalg.norm(terms @ weights - total) <= allowed)


def _is_plain_sum(before: Step, parts: list[Step], after: Step) -> bool:
    terms, total = _terms(before, parts, after)
    return _explains(terms, np.ones(terms.shape[1]), total, after)


def _fitted(before: Step, parts: list[Step], after: Step) -> list[float] | None:
    """A model may scale a part, as Granite does, or the whole sum."""
    terms, total = _terms(before, parts, after)
    weights = np.linalg.lstsq(terms, total)[0]
    without_parts = _explains(terms, weights * (np.arange(len(weights)) == 0), total, after)
    if weights[0] < _LEAST_KEPT or without_parts or not _explains(terms, weights, total, after):
        return None
    return [float(f"{weight / weights[0]:.5g}") for weight in weights[1:]]
