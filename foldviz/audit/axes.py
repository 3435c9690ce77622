"""A feature's own subspace, and the three axes that show it."""

import numpy as np

from foldviz.audit.results import Diagnosis
from foldviz.audit.workbench import Workbench
from foldviz.geometry.frames import Frame, Subspace, completed, make_subspace, standardised
from foldviz.geometry.subspace import bounded, moment_spectrum
from foldviz.geometry.whitened import whitened_sample
from foldviz.probes.grid import LayerProbes
from foldviz.values import Array


def feature_subspace(
    bench: Workbench, probes: LayerProbes, feature: int, diagnosis: Diagnosis
) -> Subspace:
    """The shape's subspace, or else the linear probe's axis, written with other labels
    held fixed."""
    if diagnosis.subspace is not None:
        return diagnosis.subspace
    read = standardised(bench.training, probes.directions[:, [feature]])
    return make_subspace(bench.training, read, 0, bench.other_labels(feature)[bench.sample.train])


def raw_subspace(bench: Workbench, feature: int) -> Subspace:
    """The top eigenvector of the classes' covariance difference, read and written as it is."""
    sample = bench.sample.only(feature).binary()
    centre = sample.x[sample.train].mean(0)
    centred = sample.x[sample.train] - centre
    axis = moment_spectrum(centred, sample.y[sample.train])[1][:, :1]
    return Subspace(centre, axis, axis.T, (centred @ axis).std(0))


def feature_frame(
    bench: Workbench, feature: int, diagnosis: Diagnosis, subspace: Subspace
) -> Frame:
    shape, name = diagnosis.shape, diagnosis.cell.feature
    if shape is None or shape.name == "masked":
        frame = Frame(subspace.centre, subspace.read[:, :1], (f"{name} direction",))
        return completed(bench.training, frame)
    stem = f"{name} {'subspace' if shape.name == 'unnamed' else shape.name}"
    names = [f"{stem} {at + 1}" for at in range(subspace.size)]
    if subspace.size == 1 or shape.name == "fold":
        names = [f"{stem} axis", "slant of the walls"][: subspace.size]
    frame = Frame(subspace.centre, subspace.read, tuple(names))
    return completed(
        bench.training, frame, _beside_a_fold(bench, feature) if shape.name == "fold" else None
    )


def _beside_a_fold(bench: Workbench, feature: int) -> Array:
    """Whitened axes of the covariance difference. The first is the plainest bell on which the
    classes agree, along which a fold's core and walls stand upright; the strongest follow."""
    white, _ = whitened_sample(bench.sample, bench.whitened, feature)
    z = white.x[white.train]
    sizes, axes = moment_spectrum(bounded(z), white.y[white.train])
    along = z @ axes / (z @ axes).std(0)
    plainest = (np.abs(sizes) + np.abs(np.mean(np.square(along * along), axis=0) - 3)).argmin()
    return bench.whitened.matrix @ np.column_stack([axes[:, plainest], axes[:, :6]])
