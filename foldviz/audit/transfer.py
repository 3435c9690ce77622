"""Whether a linear probe that was fitted on one kind of row still works on another."""

from itertools import chain, compress, product
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.results import Result
from foldviz.core.scoring.metrics import Metric
from foldviz.core.scoring.scores import Estimate, sampling_units
from foldviz.core.values import Array, value
from foldviz.io.classes import Classes
from foldviz.io.notes import left_out
from foldviz.io.splits import make_split
from foldviz.numerics.probes.basis import fit_basis
from foldviz.numerics.probes.grid import linear_probes
from foldviz.numerics.probes.sample import FEWEST_ROWS, Sample, shortage

MOST_VALUES = 20  # each gets a probe that is tested on all, so the table grows as the square
_FALSE_ALARM_RATE = 0.01  # the chance of any false reversal in the whole table
_OPPOSITE = 0.5  # a cosine: halfway from an unrelated direction to the opposite one


@value("Transfer")
class Transfer(Result):
    """`estimates[i][j]` is the held-out score of a probe fitted where `across` is `values[i]`, on
    rows where it is `values[j]`. `degrees` holds the angles between the probes.

    An angle is taken in the layer's own covariance: 0° if two probes rank the rows alike, 90° if
    unrelatedly, and 180° if in reverse.
    """

    layer: str
    feature: str
    across: str
    values: tuple[str, ...]
    metric: Metric
    estimates: tuple[tuple[Estimate, ...], ...]
    degrees: Array
    reversals: tuple[tuple[str, str], ...]
    notes: tuple[str, ...] = ()

    @property
    def intervals(self) -> dict[tuple[str, str], Estimate]:
        """By the values fitted on and tested on."""
        return dict(zip(product(self.values, self.values), chain(*self.estimates), strict=True))

    @property
    def auc(self) -> dict[tuple[str, str], float]:
        """R² for a number."""
        return {pair: estimate.value for pair, estimate in self.intervals.items()}

    @property
    def angle(self) -> dict[tuple[str, str], float]:
        return dict(zip(self.intervals, self.degrees.ravel().tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        cells = [
            {"fitted_on": pair[0], "tested_on": pair[1], self.metric.key: estimate.value}
            | {"low": estimate.low, "high": estimate.high, "angle": self.angle[pair]}
            | {"reversed": pair in self.reversals}
            for pair, estimate in self.intervals.items()
        ]
        names = {name: getattr(self, name) for name in ("layer", "feature", "across", "notes")}
        return names | {"transfer": cells}


def measure_transfer(
    layer: str, feature: str, across: str, sample: Sample, classes: Classes
) -> Transfer:
    """`sample` has the one feature."""
    if not 2 <= len(classes.levels) <= MOST_VALUES:
        raise InputError(
            f"Transfer needs 2 to {MOST_VALUES} values, and {across} has {len(classes.levels):,}."
        )
    kinds = _kinds(sample, classes)
    notes = []
    if len(kinds) < len(classes.levels):  # as when the split itself runs along that column
        split = make_split((), sample.groups)
        resplit = sample.regrouped(split.train, split.validation, split.test)
        if len(more := _kinds(resplit, classes)) > len(kinds):
            sample = resplit
            kinds = more
            notes.append(
                f"The rows were split afresh, so that each value of {across} is on both sides."
            )
    lacking = [level for level in classes.levels if level not in kinds]
    notes += left_out(lacking, f"too few rows there, or {feature} does not vary")
    if len(kinds) < 2:
        raise InputError(
            f"Transfer needs two values of {across} within which {feature} varies, "
            f"with {FEWEST_ROWS} rows in each class."
        )
    probes = [
        _probe(part) for part in tracked(list(kinds.values()), "Fitting a probe for each value")
    ]
    directions = np.column_stack([direction for direction, _ in probes])
    biases = np.array([bias for _, bias in probes])
    metric = sample.metric
    allowed = _FALSE_ALARM_RATE / len(kinds) ** 2
    estimates = []
    below_chance = []
    slopes = []
    centred = []
    for part in kinds.values():
        scores = (part.x[part.test] @ directions + biases).T
        labels = part.y[part.test]
        groups = sampling_units(labels, part.groups[part.test])
        estimates.append([metric.estimate(row, labels, groups) for row in scores])
        chances = [metric.chance_probability(-row, labels, groups) for row in scores]
        below_chance.append(np.less(chances, allowed))
        slopes.append(scores @ (labels - labels.mean()))
        centred.append(scores - scores.mean(1, keepdims=True))
    with np.errstate(invalid="ignore"):
        degrees = np.degrees(np.arccos(np.corrcoef(np.hstack(centred)).clip(-1, 1)))
    table = tuple(zip(*estimates, strict=True))
    is_reversed = np.transpose(below_chance) & _are_opposite(np.array(slopes))
    reversals = tuple(compress(product(kinds, kinds), is_reversed.ravel()))
    return Transfer(
        layer, feature, across, tuple(kinds), metric, table, degrees, reversals, tuple(notes)
    )


def _are_opposite(slopes: Array) -> Array:
    """For each two values, whether the feature lies along nearly opposite directions in them.
    `slopes[i, j]` is how the score of probe j rises with the feature in the rows of value i.

    A score below chance does not show this: where classes are far apart, a probe's slight lean
    on an unrelated direction is enough to rank them backward. Slopes give the size of that lean.
    The probes' scales and noise cancel in their products, which leaves a squared cosine.
    """
    own = np.diag(slopes)
    both_fall = (slopes < 0) & (slopes.T < 0)
    return both_fall & (slopes * slopes.T > _OPPOSITE**2 * np.outer(own, own))


def _kinds(sample: Sample, classes: Classes) -> dict[str, Sample]:
    """The rows of each value that has enough to probe."""
    kinds = {
        level: sample.where(classes.codes[sample.ids] == at)
        for at, level in enumerate(classes.levels)
    }
    return {level: part for level, part in kinds.items() if not shortage(part)}


def _probe(sample: Sample) -> tuple[Array, float]:
    basis = fit_basis(sample.x[sample.train])
    (fitted,) = linear_probes(basis.rotate(sample.x), sample).final
    direction = basis.rotation @ fitted[:-1]
    return direction, float(fitted[-1] - basis.mean @ direction)


def transfer_sentence(transfer: Transfer) -> str:
    others = {pair: estimate for pair, estimate in transfer.intervals.items() if pair[0] != pair[1]}
    pair = min(transfer.reversals or others, key=lambda pair: transfer.auc[pair])
    fitted_there = transfer.intervals[pair[1], pair[1]]
    worst = transfer.intervals[pair]
    metric = transfer.metric
    figures = (
        f"fitted where {transfer.across} is {pair[0]} and tested where it is {pair[1]}, "
        f"a probe reads {metric.name} {worst}, against {fitted_there} for one fitted there. "
        f"The two lie {transfer.angle[pair]:z.0f}° apart."
    )
    if transfer.reversals:
        return (
            f"{transfer.feature} reverses across {transfer.across} at {transfer.layer}: {figures}"
        )
    if min(transfer.intervals[level, level].low for level in transfer.values) <= metric.chance:
        said = "cannot be read for every value of"
    elif all(
        estimate.low > transfer.auc[to, to] - metric.gap for (_, to), estimate in others.items()
    ):
        said = "transfers across"
    elif any(
        estimate.high < transfer.intervals[to, to].low - metric.gap / 2
        for (_, to), estimate in others.items()
    ):
        is_lost = worst.high < metric.readable
        said = "does not transfer across" if is_lost else "does not fully transfer across"
    else:
        said = "may or may not transfer across"
    if worst.high < metric.chance:
        figures += " That score is below chance, but the two are not shown to be opposite."
    return f"{transfer.feature} {said} {transfer.across} at {transfer.layer}. At worst, {figures}"
