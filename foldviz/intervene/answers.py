"""A model's whole answer: every class, or every token of the vocabulary, with its probability."""

import math

import numpy as np

from foldviz.core.palette import shortened
from foldviz.core.values import Array, value
from foldviz.intervene.point import PatchPoint
from foldviz.models.description import Description
from foldviz.models.network import Ability, Network

MOST_LISTED = 8  # answers: as many as a chart has colours for its lines
_SHORT_ANSWERS_AT_ONCE = 4000  # rows: enough to keep BLAS busy, and 64 MB at 4,096 units
_ROWS_AT_ONCE = 64  # of a language model, whose answer has some 50,000 numbers a row


@value("Likely")
class Likely:
    """An answer's strength `before` and `after` a patch, as a mean over the rows."""

    name: str
    before: float
    after: float


def answer_text(name: str) -> str:
    """An answer in a few letters. A token such as a line break or a comma needs its quotes."""
    word = name.strip()
    return shortened(word if any(map(str.isalnum, word)) else repr(name), 14)


def whole_logits(point: PatchPoint, rows: Array, changes: Array | None = None) -> Array:
    """(versions, rows, answers), with `changes` (versions, rows, units) added."""
    has_vocabulary = point.network.can(Ability.ANSWER_IN_TOKENS)
    if changes is None and not has_vocabulary:
        return point.network.outputs()[rows][None]
    parts = []
    size = _ROWS_AT_ONCE if has_vocabulary else len(rows)
    for some in (slice(start, start + size) for start in range(0, len(rows), size)):
        own = np.zeros((1, 1, 1), np.float32) if changes is None else changes[:, some]
        parts.append(point.network.whole_answers(point.layer, rows[some], own.__add__))
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


def own_answers(network: Network, rows: Array) -> Array:
    """(rows, answers), with nothing changed. From the last layer there is least to run again."""
    return whole_logits(PatchPoint(network, list(network.description.layers)[-1]), rows)[0]


def rows_at_once(point: PatchPoint) -> int:
    """Counted over all versions: as many as fit in memory with their whole answers."""
    has_vocabulary = point.network.can(Ability.ANSWER_IN_TOKENS)
    return _ROWS_AT_ONCE if has_vocabulary else _SHORT_ANSWERS_AT_ONCE


def in_batches(point: PatchPoint, changes: Array) -> list[Array]:
    batches = math.ceil(changes[..., 0].size / rows_at_once(point))
    return np.array_split(changes, min(len(changes), batches))


def strengths(description: Description, logits: Array) -> Array:
    """Probabilities, where answers compete. Other outputs may be any numbers, and stay as such."""
    if not description.exclusive:
        return logits
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def likeliest(
    network: Network, before: Array, after: Array, leading: int | None = None
) -> tuple[Likely, ...]:
    """From logits (rows, answers): those likeliest on either side, the likeliest now first. Of
    outputs that do not compete, the `leading` one and then those that moved most."""
    old, new = (strengths(network.description, one).mean(0) for one in (before, after))
    chosen_by = np.maximum(old, new)
    ordered_by = new
    if not network.description.exclusive:
        chosen_by = ordered_by = np.abs(after - before).mean(0)
        if leading is not None:
            chosen_by[leading] = np.inf
    top = np.argpartition(-chosen_by, min(MOST_LISTED, len(old) - 1))[:MOST_LISTED]
    top = top[np.argsort(-ordered_by[top], kind="stable")]
    return tuple(
        map(
            Likely,
            network.answer_names(top.tolist()),
            old[top].tolist(),
            new[top].tolist(),
            strict=True,
        )
    )
