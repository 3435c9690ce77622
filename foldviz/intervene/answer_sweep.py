"""A sweep of τ as the answers that it moves most, among all classes or a whole vocabulary."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.intervene.answers import MOST_LISTED
from foldviz.intervene.row_answers import CANCELLED
from foldviz.models.network import Network

_MOST_CURVES = 60  # one for each answer round a loop such as the adder's
_LEAST_SHARE = 0.15  # of the largest movement; smaller ones would only clutter the chart
_MOST_LEGIBLE = 24  # curves; more are a comb of spikes, and the answer itself is clearer


@dataclass(frozen=True)
class RowSweep:
    """For a few `rows`: the likeliest answer's name and its probability, each (τ, rows)."""

    rows: Array
    answers: Array
    probabilities: Array


@dataclass(frozen=True)
class AnswerSweep:
    """The probability (τ, answers) of the answers that matter, or the value of outputs that do not
    `compete`. It is a mean over the rows, unless that would cancel out: then it is of one `row`.
    Where such curves would say little, `by_row` is the thing to draw."""

    tau: Array
    names: tuple[str, ...]
    strengths: Array
    compete: bool
    row: int | None
    by_row: RowSweep | None


def moving_answers(
    network: Network, tau: Array, mean: Array, of_one_row: Array, by_row: RowSweep
) -> AnswerSweep:
    """From every answer's strength (τ, answers), in the order of their peaks. The one row is the
    first of `by_row`."""
    compete = network.description.exclusive
    in_mean = np.ptp(mean, axis=0)
    in_one_row = np.ptp(of_one_row, axis=0)
    # Outputs that do not compete have scales of their own, so each is compared only with itself.
    rival = in_one_row.max() if compete else in_one_row[in_mean.argmax()]
    cancels = in_mean.max() < CANCELLED * rival
    strengths = of_one_row if cancels else mean
    moved = np.ptp(strengths, axis=0)
    top = np.argsort(-moved)[: _MOST_CURVES if compete else MOST_LISTED]
    top = top[moved[top] >= _LEAST_SHARE * moved.max()]
    top = top[strengths[:, top].argmax(0).argsort(kind="stable")]
    names = tuple(network.answer_names(top.tolist()))
    row = int(by_row.rows[0]) if cancels else None
    is_unclear = compete and (cancels or len(names) > _MOST_LEGIBLE)
    return AnswerSweep(tau, names, strengths[:, top], compete, row, by_row if is_unclear else None)
