"""The linking number of a feature's two classes, in three axes found for the purpose."""

from dataclasses import replace

import numpy as np

from foldviz.audit.layer_sample import LayerSample
from foldviz.audit.results import Diagnosis
from foldviz.core.progress import tracked
from foldviz.core.results import Result
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, value
from foldviz.find.hidden.link import Link, first_link
from foldviz.find.hidden.proposals import leading
from foldviz.find.hidden.subspaces import flat_subspaces
from foldviz.find.hidden.unnamed import fit_neighbours
from foldviz.numerics.frames import Frame, completed, principal_frame, project
from foldviz.numerics.linking import FEWEST_POINTS, Linking, measure_link
from foldviz.numerics.moments import bounded, moment_spectrum
from foldviz.numerics.whitened import whitened_sample


@value("Link")
class LinkReport(Result):
    """A fact about the three axes of `frame`; `linear` is the whole layer's AUC, for comparison.

    The control is the same points with `shuffled` labels.
    """

    linking: Linking
    frame: Frame | None = None
    measured_on: str | None = None
    linear: Estimate | None = None
    shuffled: Linking | None = None

    @property
    def linking_number(self) -> int | None:
        return self.linking.number

    @property
    def reason(self) -> str | None:
        return self.linking.reason


def find_link(sampled: LayerSample, feature: int, diagnosis: Diagnosis) -> LinkReport:
    sample = sampled.sample.only(feature).binary()
    linear = diagnosis.cell.linear
    names = sampled.rows.features[feature].class_names
    if linear is None or sampled.whitened.dimensions < 2:
        return LinkReport(
            Linking(None, diagnosis.cell.note or "The layer has only one live direction.")
        )
    if min(np.sum(sample.y[sample.train] == side) for side in (0, 1)) < FEWEST_POINTS:
        return LinkReport(
            Linking(None, f"Each class needs at least {FEWEST_POINTS} training rows.")
        )
    shape = diagnosis.shape
    if not isinstance(shape, Link):
        white, _ = whitened_sample(sampled.sample, sampled.whitened, feature)
        subspaces = tracked(_candidates(sampled, feature), "Looking for two loops")
        fits = first_link(white, subspaces, names)
        shape = sampled.placed(fits[-1] if fits[-1].objection is None else fits[0])
    assert isinstance(shape, Link)
    linking = shape.linking
    space = shape.subspace
    frame = Frame(
        space.centre, space.read, tuple(f"link axis {at + 1}" for at in range(space.size))
    )
    if linking.number is None:
        return LinkReport(linking, completed(sampled.training, frame), linear=linear)
    points = project(sample.x[sample.test], frame)
    labels = sample.y[sample.test]
    measured_on = "held-out"
    unseen = measure_link(points, labels, names)
    if unseen.number is None:  # too few rows to trace the loops afresh
        points = project(sample.x[sample.seen], frame)
        labels = sample.y[sample.seen]
        measured_on = "training"
    elif unseen.number == linking.number:
        linking = unseen
    else:
        return LinkReport(
            replace(unseen, number=None, reason="Training and held-out rows disagree."), frame
        )
    shuffled = measure_link(points, np.random.default_rng(0).permutation(labels), names)
    return LinkReport(linking, frame, measured_on, linear, shuffled)


def _candidates(sampled: LayerSample, feature: int) -> list[Array]:
    """Whitened axes that may hold two loops: triples first, then planes."""
    white, _ = whitened_sample(sampled.sample, sampled.whitened, feature)
    z = white.x[white.train]
    y = white.y[white.train]
    flat = sampled.whitened.flat_axes
    moments = moment_spectrum(bounded(z), y)[1]
    widest = project(sampled.training, principal_frame(sampled.training))
    principal = np.linalg.lstsq(sampled.whitened.z[sampled.sample.train], widest, rcond=None)[0]
    separating = np.linalg.qr(np.column_stack([z.T @ (y - y.mean()), flat[:, :2]]))[0]
    stacks = (flat, moments, separating)
    subspaces = flat_subspaces(white, flat) + [
        stack[:, :size] for stack in stacks for size in (2, 3)
    ]
    fits = [fit_neighbours(white, axes) for axes in subspaces if axes.shape[1] > 1]
    return [
        *leading(fits, 3, 4),
        (principal / widest.std()).astype(np.float32),
        *leading(fits, 2, 2),
    ]
