"""The first measurement of a cell: its two probes."""

from dataclasses import replace

from foldviz.probes.grid import Probes, probe_layer
from foldviz.probes.sample import Sample, shortage
from foldviz.scoring.contrast import Contrast, contrast
from foldviz.values import Array, value

MLP_PROBE = "an MLP probe"


@value("Probing")
class Probing:
    """With no `contrast`, the rows do not allow probing, and `shortage` says why."""

    probes: Probes
    contrast: Contrast | None
    shortage: str | None = None


def probe_features(sample: Sample) -> list[Probing]:
    bare = replace(sample, x=sample.x[:, :0])
    return [probing(one, bare.only(at)) for at, one in enumerate(probe_layer(sample))]


def probing(probes: Probes, sample: Sample) -> Probing:
    """`sample` holds the one feature's labels."""
    if reason := shortage(sample):
        return Probing(probes, None, reason)
    return Probing(probes, contrast_on(sample, probes.linear, probes.nonlinear))


def contrast_on(sample: Sample, linear: Array, nonlinear: Array) -> Contrast:
    held_out = sample.y[sample.test], sample.groups[sample.test]
    return contrast(sample.metric, linear, nonlinear, *held_out)
