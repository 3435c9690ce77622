"""Whether the model uses a feature at a layer, or it is merely decodable there."""

import numpy as np

from foldviz.geometry.frames import Subspace, project, writing_directions
from foldviz.networks.outputs import Followed, centred
from foldviz.networks.protocol import PROBES
from foldviz.patching.edits import random_writes
from foldviz.patching.site import Site, thinned
from foldviz.probes.sample import Sample
from foldviz.progress import report
from foldviz.values import Array, value

USED, DECODABLE, CONFOUNDED, UNCLEAR = "used", "merely decodable", "confounded", "unclear"
UNREACHED = "not reached"
_CLEAR_EFFECT, _NO_EFFECT = 0.4, 0.15  # in standard deviations of the output
_TANGLED = 0.8  # the share of variance that the other features account for


@value
class Use:
    """`effect` and `random_effect` are shifts of `output`, in its standard deviations.

    `has_bypass` is whether later layers may see more than this layer's pooled vector.
    """

    verdict: str
    output: str
    effect: float
    random_effect: float
    flipped_share: float
    rows: int
    has_bypass: bool
    output_is_probe: bool = False


def measure_use(
    site: Site,
    sample: Sample,
    space: Subspace,
    other_labels: Array,
    other_probes: Array,
    followed: Followed | None,
) -> Use:
    """Give held-out rows the coordinates of rows that differ in this label and in no other.

    Writing also moves whatever is correlated. Holding the other labels fixed leaves a little of
    that, and holding their probes fixed (`other_probes`, units by features) overcorrects, so only
    the shift on which the two agree counts. `other_labels` is (rows, features).
    """
    report("Testing whether the model uses it")
    x, y, others = sample.x[sample.train], sample.y[sample.train], other_labels[sample.train]
    known = project(x, space)
    places = thinned(np.arange(len(sample.y))[sample.test], 2 * site.effort.control_rows)
    chance = np.random.default_rng(0)
    mismatch = np.square(others).sum(1) - 2 * other_labels[places] @ others.T
    mismatch += 1e6 * (sample.y[places, None] == y) + 0.5 * chance.random(
        mismatch.shape, np.float32
    )
    moves = known[mismatch.argmin(1)] - project(sample.x[places], space)

    readings = (x - x.mean(0)) @ other_probes
    overlap = _explained(readings, known)
    if space.size > 1 or _is_bent(known, y):
        held = overlap < 0.5  # a fold's side can be another feature; donors keep it
    else:
        # A probe that merely borrows this axis, for a label that it tells less well, is no rival.
        borrows = (overlap > 0.9) & (
            _explained(others, known) < _explained(y[:, None], known) - 0.05
        )
        held = ~borrows
    apart = readings[:, held]
    writes = [
        writing_directions(x, space.read, others),
        writing_directions(x, space.read, np.column_stack([others, apart])),
        *random_writes(x, space, site.effort.controls),
    ]
    rows, description = sample.ids[places], site.network.description
    after = np.concatenate([site.shifted(rows, (moves @ write)[None]) for write in writes])
    before = site.network.outputs()[rows]
    readouts = (
        centred(np.eye(before.shape[1]), description.exclusive)
        if followed is None
        else followed.weights[:, None]
    )
    scores = site.network.outputs()[sample.ids] @ readouts
    spread = scores.std(0) + 1e-12
    shifts = (after - before) @ readouts / spread
    agreed = np.where(shifts[0] * shifts[1] > 0, np.abs(shifts[:2]).min(0), 0)
    which = int(agreed.mean(0).argmax())
    effect = float(agreed.mean(0)[which])
    if followed is None:
        flipped = description.verdicts(after[0]) != description.verdicts(before)
        name, flipped_share = description.outputs[which], flipped[:, which].mean()
    else:
        name, flipped_share = (
            followed.name,
            np.mean(followed.verdict(after[0]) != followed.verdict(before)),
        )
    random_effect = float(np.quantile(np.abs(shifts[2:, :, which]).mean(1), 0.95))
    tangled = _explained(y[:, None], others)[0] > _TANGLED or _explained(known, apart).max() > 0.95
    # An output that follows a label whose probe could not be held fixed may have moved with it.
    output = scores[sample.train][:, [which]]
    tangled |= (
        _explained(output, others[:, ~held])[0] > _explained(output, y[:, None])[0]
        and not held.all()
    )
    if np.abs(shifts).max() < 1e-5:  # not even random directions reach the output
        verdict = UNREACHED
    elif tangled and np.abs(shifts[0]).mean(0).max() >= _NO_EFFECT:
        verdict = CONFOUNDED
    elif effect >= _CLEAR_EFFECT and effect > random_effect:
        verdict = USED
    elif np.abs(shifts[0]).mean(0).max() >= _CLEAR_EFFECT > effect:
        verdict = CONFOUNDED
    else:
        verdict = DECODABLE if effect < _NO_EFFECT else UNCLEAR
    return Use(
        verdict,
        name,
        effect,
        random_effect,
        float(flipped_share),
        len(rows),
        not description.chain,
        description.output_kind == PROBES,
    )


def _is_bent(along: Array, labels: Array) -> bool:
    return bool(
        _explained(labels[:, None], along)[0] < _explained(labels[:, None], np.abs(along))[0]
    )


def _explained(targets: Array, by: Array) -> Array:
    """The share of each target column's variance that a linear fit on `by` accounts for."""
    targets, by = targets - targets.mean(0), by - by.mean(0)
    fitted = by @ np.linalg.lstsq(by, targets, rcond=1e-6)[0] if by.size else 0 * targets
    return fitted.var(0) / (targets.var(0) + 1e-20)
