"""The first measurement of a cell: its two probes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from foldviz.core.scoring.contrast import Contrast, contrast
from foldviz.core.values import Array, value
from foldviz.io.splits import make_split
from foldviz.numerics.probes.basis import Basis, fit_basis
from foldviz.numerics.probes.clumps import Neighbourhoods
from foldviz.numerics.probes.grid import Probes, probe_layer
from foldviz.numerics.probes.sample import Sample, shortage

MLP_PROBE = "an MLP probe"
_SPLITS = 30  # seeds to try for a usable split by clump; each is cheap, as nothing is fitted


@value("ClumpSplit")
class ClumpSplit:
    """A split of a layer's probed rows that holds out whole `clumps`. `parts` index those rows."""

    clumps: Array
    parts: tuple[Array, ...]

    def applied(self, sample: Sample) -> Sample:
        return replace(sample, groups=self.clumps).regrouped(*self.parts)


@value("Probing")
class Probing:
    """With no `contrast`, the rows do not allow probing, and `shortage` says why.

    With a `clump_split`, all of the cell's figures come from it. On the study's own split, where
    a probe could remember the clumps, the better probe scored `remembered`.
    """

    probes: Probes
    contrast: Contrast | None
    shortage: str | None = None
    clump_split: ClumpSplit | None = None
    remembered: float | None = None


def probe_features(sample: Sample, basis: Basis | None = None) -> list[Probing]:
    basis = basis or fit_basis(sample.x[sample.train])
    probings = _probed(sample, basis)
    usable = [at for at, probed in enumerate(probings) if probed.contrast and basis.rank]
    if not usable:
        return probings
    nearby = Neighbourhoods(sample, basis)
    doubted = [
        at for at in usable if nearby.could_be_remembered(at, probings[at].probes.linear_validation)
    ]
    splits = cache(partial(_split_by_clump, nearby))
    seeds = {at: _usable_seed(splits, sample.of_features([at])) for at in doubted}
    for seed in dict.fromkeys(seeds.values()):
        features = [at for at in doubted if seeds[at] == seed]
        by_clump = splits(seed)
        reprobed = _probed(by_clump.applied(sample.of_features(features)))
        for at, again in zip(features, reprobed, strict=True):
            before = probings[at].contrast
            assert before is not None
            if not _generalises(before, again.contrast):
                remembered = max(before.linear.value, before.nonlinear.value)
                probings[at] = replace(again, clump_split=by_clump, remembered=remembered)
    return probings


def _split_by_clump(nearby: Neighbourhoods, seed: int) -> ClumpSplit:
    split = make_split((), nearby.clumps, seed=seed, units=nearby.clumps.max() + 1)
    return ClumpSplit(nearby.clumps, (split.train, split.validation, split.test))


def _usable_seed(splits: Callable[[int], ClumpSplit], sample: Sample) -> int:
    """A class of a few clumps can miss a part of the split by luck, so others are tried."""
    bare = sample.bare
    usable = (seed for seed in range(_SPLITS) if not shortage(splits(seed).applied(bare).only(0)))
    return next(usable, 0)


def _generalises(usual: Contrast, by_clump: Contrast | None) -> bool:
    """Whether a probe reads it well, and both read it on unseen clumps as on unseen rows."""
    metric = usual.metric
    if by_clump is None or usual.nonlinear.value < 1 - metric.gap:
        return False
    keeps_linear = usual.linear.value <= max(
        by_clump.linear.value + metric.gap / 2, metric.blind - metric.gap
    )
    return keeps_linear and by_clump.nonlinear.value >= usual.nonlinear.value - metric.gap / 2


def _probed(sample: Sample, basis: Basis | None = None) -> list[Probing]:
    bare = sample.bare
    return [probing(probes, bare.only(at)) for at, probes in enumerate(probe_layer(sample, basis))]


def probing(probes: Probes, sample: Sample) -> Probing:
    """`sample` holds the one feature's labels."""
    if reason := shortage(sample):
        return Probing(probes, None, reason)
    return Probing(probes, contrast_on(sample, probes.linear, probes.nonlinear))


def contrast_on(sample: Sample, linear: Array, nonlinear: Array) -> Contrast:
    held_out = sample.y[sample.test], sample.groups[sample.test]
    return contrast(sample.metric, linear, nonlinear, *held_out)
