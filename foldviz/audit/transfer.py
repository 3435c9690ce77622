"""Whether a linear probe that was fitted on one kind of row still works on another."""

from itertools import chain, compress, product
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.scoring.metrics import Metric
from foldviz.core.scoring.scores import Estimate, sampling_units
from foldviz.core.values import Array, value
from foldviz.io.classes import Classes
from foldviz.io.notes import left_out
from foldviz.io.splits import make_split
from foldviz.numerics.probes.basis import fit_basis
from foldviz.numerics.probes.grid import linear_probes
from foldviz.numerics.probes.sample import FEWEST_ROWS, Sample, shortage

MOST_VALUES = 20
_FALSE_ALARM_RATE = 0.01


@value("Transfer")
class Transfer:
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
        return {pair: found.value for pair, found in self.intervals.items()}

    @property
    def angle(self) -> dict[tuple[str, str], float]:
        return dict(zip(self.intervals, self.degrees.ravel().tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        cells = [
            {"fitted_on": pair[0], "tested_on": pair[1], self.metric.key: found.value}
            | {"low": found.low, "high": found.high, "angle": self.angle[pair]}
            | {"reversed": pair in self.reversals}
            for pair, found in self.intervals.items()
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
    kinds, notes = _kinds(sample, classes), []
    if len(kinds) < len(classes.levels):  # as when the split itself runs along that column
        split = make_split((), sample.groups)
        again = sample.regrouped(split.train, split.validation, split.test)
        if len(more := _kinds(again, classes)) > len(kinds):
            sample, kinds = again, more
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
        _probe(own) for own in tracked(list(kinds.values()), "Fitting a probe for each value")
    ]
    directions, biases = (
        np.column_stack([one for one, _ in probes]),
        np.array([one for _, one in probes]),
    )
    metric, allowed = sample.metric, _FALSE_ALARM_RATE / len(kinds) ** 2
    estimates, reversals, centred = [], [], []
    for tested, own in kinds.items():
        scores = (own.x[own.test] @ directions + biases).T
        labels = own.y[own.test]
        groups = sampling_units(labels, own.groups[own.test])
        estimates.append([metric.estimate(one, labels, groups) for one in scores])
        reversed_on = (metric.chance_probability(-one, labels, groups) < allowed for one in scores)
        reversals += [(fitted, tested) for fitted in compress(kinds, reversed_on)]
        centred.append(scores - scores.mean(1, keepdims=True))
    with np.errstate(invalid="ignore"):
        degrees = np.degrees(np.arccos(np.corrcoef(np.hstack(centred)).clip(-1, 1)))
    table = tuple(zip(*estimates, strict=True))
    return Transfer(
        layer, feature, across, tuple(kinds), metric, table, degrees, tuple(reversals), tuple(notes)
    )


def _kinds(sample: Sample, classes: Classes) -> dict[str, Sample]:
    """The rows of each value that has enough to probe."""
    kinds = {
        level: sample.where(classes.codes[sample.ids] == at)
        for at, level in enumerate(classes.levels)
    }
    return {level: own for level, own in kinds.items() if not shortage(own)}


def _probe(sample: Sample) -> tuple[Array, float]:
    basis = fit_basis(sample.x[sample.train])
    (fitted,) = linear_probes(basis.rotate(sample.x), sample).final
    direction = basis.rotation @ fitted[:-1]
    return direction, float(fitted[-1] - basis.mean @ direction)


def transfer_sentence(found: Transfer) -> str:
    others = {pair: one for pair, one in found.intervals.items() if pair[0] != pair[1]}
    pair = min(found.reversals or others, key=lambda pair: found.auc[pair])
    own, worst, metric = found.intervals[pair[1], pair[1]], found.intervals[pair], found.metric
    figures = (
        f"fitted where {found.across} is {pair[0]} and tested where it is {pair[1]}, a probe reads "
        f"{metric.name} {worst}, against {own} for one fitted there. The two lie "
        f"{found.angle[pair]:z.0f}° apart."
    )
    if found.reversals:
        return f"{found.feature} reverses across {found.across} at {found.layer}: {figures}"
    if min(found.intervals[one, one].low for one in found.values) <= metric.chance:
        said = "cannot be read for every value of"
    elif all(one.low > found.auc[to, to] - metric.gap for (_, to), one in others.items()):
        said = "transfers across"
    elif any(
        one.high < found.intervals[to, to].low - metric.gap / 2 for (_, to), one in others.items()
    ):
        said = "does not fully transfer across"
    else:
        said = "may or may not transfer across"
    return f"{found.feature} {said} {found.across} at {found.layer}. At worst, {figures}"
