"""A feature's own subspace, and the three axes that show it."""

from foldviz.audit.layer_sample import LayerSample
from foldviz.find.hidden.shape import HiddenShape
from foldviz.numerics.frames import Frame, Subspace, completed, make_subspace, standardised
from foldviz.numerics.moments import moment_spectrum
from foldviz.numerics.probes.grid import Probes
from foldviz.numerics.whitened import whitened_sample


def linear_subspace(sampled: LayerSample, probes: Probes, feature: int) -> Subspace:
    """The linear probe's axis, written with other labels held fixed."""
    read = standardised(sampled.training, probes.direction[:, None])
    return make_subspace(
        sampled.training, read, 0, sampled.other_labels(feature)[sampled.sample.train]
    )


def raw_subspace(sampled: LayerSample, feature: int) -> Subspace:
    """The top eigenvector of the classes' covariance difference, read and written as it is."""
    sample = sampled.sample.only(feature).binary()
    centre = sample.x[sample.train].mean(0)
    centred = sample.x[sample.train] - centre
    axis = moment_spectrum(centred, sample.y[sample.train])[1][:, :1]
    return Subspace(centre, axis, axis.T, (centred @ axis).std(0))


def feature_frame(
    sampled: LayerSample, feature: int, shape: HiddenShape | None, space: Subspace
) -> Frame:
    name = sampled.rows.features[feature].name
    if shape is None or shape.space is None:
        return completed(sampled.training, Frame(space.centre, space.read, (f"{name} direction",)))
    names = shape.axis_names(name)
    spare = shape.spare_axes(whitened_sample(sampled.sample, sampled.whitened, feature)[0])
    return completed(
        sampled.training,
        Frame(space.centre, space.read[:, : len(names)], names),
        None if spare is None else sampled.whitened.matrix @ spare,
    )
