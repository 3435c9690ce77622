"""The answers of a few single rows, for when each has its own and a mean would show none."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.intervene.answers import MOST_LISTED, strengths
from foldviz.io.splits import subsample
from foldviz.models.network import Network

CANCELLED = 1 / 3  # a mean that is less than this share of one row's figure hides what happens


@dataclass(frozen=True)
class RowAnswer:
    """A row's likeliest answer `before` a patch and `after`, and the latter's probability both
    times."""

    row: int
    before: str
    after: str
    probabilities: tuple[float, float]


def row_answers(
    network: Network, rows: Array, before: Array, after: Array, highest_mean: float
) -> tuple[RowAnswer, ...]:
    """From logits (rows, answers). There are none if the rows agree well enough for their mean,
    whose largest probability is `highest_mean`, to stand for them."""
    few = subsample(np.arange(len(rows)), MOST_LISTED)
    old, new = (strengths(network.description, logits[few]) for logits in (before, after))
    if highest_mean >= CANCELLED * new.max(1).mean():
        return ()
    winners = new.argmax(1)
    old_names, new_names = named_answers(network, np.array([old.argmax(1), winners])).tolist()
    return tuple(
        RowAnswer(
            row=int(rows[few[at]]),
            before=old_names[at],
            after=new_names[at],
            probabilities=(float(old[at, winner]), float(new[at, winner])),
        )
        for at, winner in enumerate(winners)
    )


def named_answers(network: Network, answers: Array) -> Array:
    """The name of each answer, in an array of the same shape."""
    distinct, which = np.unique(answers, return_inverse=True)
    return np.array(network.answer_names(distinct.tolist()), object)[which.reshape(answers.shape)]
