"""Whether the model uses a feature at a layer, or it is merely decodable there."""

import numpy as np

from foldviz.core.progress import report
from foldviz.core.scoring.contrast import Contrast, contrast
from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import Array, value
from foldviz.intervene.coordinates import random_writes
from foldviz.intervene.point import PatchPoint
from foldviz.io.splits import subsample
from foldviz.models.description import PROBES
from foldviz.models.outputs import TargetLogit, centred
from foldviz.numerics.frames import Subspace, project, writing_directions
from foldviz.numerics.probes.basis import principal_axes
from foldviz.numerics.probes.sample import Sample

USED, DECODABLE, CONFOUNDED, UNCLEAR = "used", "merely decodable", "confounded", "unclear"
UNREACHED, OTHERWISE, UNFOLLOWED = "not reached", "read another way", "not followed"
_CLEAR_EFFECT, _NO_EFFECT = 0.4, 0.15  # in standard deviations of the output
_FOLLOWS, _UNMOVED = 1.0, 0.005  # a balanced label that the output answers exactly gives 2
_TANGLED = 0.8  # the share of variance that the other features account for
_CROWDED = 0.95  # and the share of its coordinates that their probes do
_WEAKEST_FOLLOWING, _SURE = 0.6, 0.001  # an output's AUC for the label, and its p
_SHRINKAGE = 0.25  # of the classes' covariance, in standardised units
_OWN_SHARE = 0.67  # of the effect, what the shortest patch must achieve
_CONFIDENT_ERRORS = 0.85  # wrong answers' distance from the middle, over right answers'


@value("Use")
class Use:
    """`effect` and `random_effect` are shifts of `output`, in its standard deviations.

    `has_bypass` is whether later layers may see more than this layer's pooled vector.
    `whole_effect` is the shift toward the other class when the whole layer is swapped.
    `output_auc` is how well the unpatched output tells the label. If it `is_whole_answer`, shifts
    are of all the outputs, toward the answer for the row that lent its coordinates.
    """

    verdict: str
    output: str
    effect: float
    random_effect: float
    flipped_share: float
    rows: int
    has_bypass: bool
    output_is_probe: bool = False
    whole_effect: float | None = None
    output_is_own: bool = True
    output_auc: float | None = None
    has_shortcut: bool = False
    is_whole_answer: bool = False


def measure_use(
    point: PatchPoint,
    sample: Sample,
    space: Subspace,
    other_labels: Array,
    other_probes: Array,
    followed: TargetLogit | None,
    reader: Array,
    is_chosen: bool,
) -> Use:
    """Give held-out rows the coordinates of rows that differ in this label and in no other.

    Writing also moves whatever is correlated. Holding the other labels fixed leaves a little of
    that, and holding their probes fixed (`other_probes`, units by features) overcorrects, so only
    the shift on which the two agree counts. `other_labels` is (rows, features). `reader` holds
    the best probe's held-out scores, and `is_chosen` says that the user named the output.
    """
    report("Testing whether the model uses it")
    x, y, others = sample.x[sample.train], sample.y[sample.train], other_labels[sample.train]
    places = subsample(np.arange(len(sample.y))[sample.test], 2 * point.effort.control_rows)
    swaps = x[_donors(sample, other_labels, places)] - sample.x[places]
    known, readings = project(x, space), (x - x.mean(0)) @ other_probes
    held = _can_be_held(readings, known, y, others)
    apart = readings[:, held]
    writes = [
        writing_directions(x, space.read, others),
        writing_directions(x, space.read, np.column_stack([others, apart])),
        _shortest_write(x, y, space),
        *random_writes(x, space, point.effort.controls),
    ]
    rows, description, moves = sample.ids[places], point.network.description, swaps @ space.read
    after = np.concatenate([point.shifted(rows, (moves @ write)[None]) for write in writes])
    swapped, before = point.shifted(rows, swaps[None])[0], point.network.outputs()[rows]
    readouts = (
        centred(np.eye(before.shape[1]), description.exclusive)
        if followed is None
        else followed.weights[:, None]
    )
    scores = point.network.outputs()[sample.ids] @ readouts
    readouts = readouts / (scores.std(0) + 1e-12)
    shifts, whole_shifts = (after - before) @ readouts, (swapped - before) @ readouts
    whole_shifts *= (1 - 2 * sample.y[places])[:, None]
    if description.exclusive and before.shape[1] > 2 and not is_chosen:
        toward, distance = _toward_donors(
            point.network.outputs()[sample.ids], before, swapped, after
        )
        shifts, whole_shifts = (
            np.dstack([shifts, toward]),
            np.column_stack([whole_shifts, distance]),
        )
    agreed = np.where(shifts[0] * shifts[1] > 0, np.abs(shifts[:2]).min(0), 0).mean(0)
    sizes, single = np.abs(shifts).mean(1), int(agreed[: scores.shape[1]].argmax())
    random_effects = np.quantile(sizes[3:], 0.95, axis=0)
    is_whole = (
        len(agreed) > scores.shape[1]
        and (agreed - random_effects)[-1] > (agreed - random_effects)[single]
    )
    which = -1 if is_whole else single
    effect, loose_effect, shortest = float(agreed[which]), sizes[0].max(), sizes[2, which]
    random_effect, whole_effect = (
        float(random_effects[which]),
        abs(float(whole_shifts[:, which].mean())),
    )
    follower, following = _best_follower(scores, sample, reader)
    is_followed = following.linear.value >= _WEAKEST_FOLLOWING and following.linear_p < _SURE
    has_shortcut = is_followed and _has_shortcut(
        follower, following, sample, shortest / (effect + 1e-12)
    )

    # An output that follows a label whose probe could not be held fixed may have moved with it,
    # unless it plainly follows this label among rows that agree on the others.
    output = scores[sample.train][:, [single]]
    rivalled = _explained(output, others[:, ~held])[0] > _explained(output, y[:, None])[0]
    crowded = _explained(known, apart).max() > _CROWDED or (rivalled and not held.all())
    tangled = crowded and (followed is None or whole_effect < _FOLLOWS)
    tangled |= _explained(y[:, None], others)[0] > _TANGLED
    # Nothing says that this output is about the feature, and it moves only with what tags along.
    tangled |= followed is None and shortest < _NO_EFFECT < _CLEAR_EFFECT <= effect
    if max(sizes.max(), np.abs(whole_shifts[:, which]).mean()) < _UNMOVED:
        verdict = UNREACHED
    elif not is_followed and not (min(effect, shortest) >= _NO_EFFECT and effect > random_effect):
        verdict = UNFOLLOWED
    elif (tangled or has_shortcut) and loose_effect >= _NO_EFFECT:
        verdict = CONFOUNDED
    elif effect >= _CLEAR_EFFECT and effect > random_effect:
        verdict = USED
    elif loose_effect >= _CLEAR_EFFECT > effect:
        verdict = CONFOUNDED
    elif effect >= _NO_EFFECT:
        verdict = UNCLEAR
    else:
        verdict = OTHERWISE if whole_effect >= _FOLLOWS else DECODABLE
    if is_whole:
        flipped = after[0].argmax(1) != before.argmax(1)
    elif followed is None:
        flipped = (description.verdicts(after[0]) != description.verdicts(before))[:, which]
    else:
        flipped = followed.verdict(after[0]) != followed.verdict(before)
    return Use(
        verdict,
        description.outputs[single] if followed is None else followed.name,
        effect,
        random_effect,
        float(flipped.mean()),
        len(rows),
        not description.chain,
        description.output_kind == PROBES,
        whole_effect,
        output_auc=following.linear.value,
        has_shortcut=bool(has_shortcut and verdict == CONFOUNDED),
        is_whole_answer=bool(is_whole),
    )


def _toward_donors(
    outputs: Array, before: Array, swapped: Array, after: Array
) -> tuple[Array, Array]:
    """How far each patch moves a row's whole answer toward its donor's, and how far off that is;
    in the typical distance of an answer from the mean one."""
    spread = np.sqrt(centred(outputs, True).var(0).sum()) + 1e-12
    way = centred(swapped - before, True)
    distance = np.linalg.norm(way, axis=1) + 1e-12
    return (((after - before) * way).sum(2) / distance).clip(min=0) / spread, distance / spread


def _best_follower(scores: Array, sample: Sample, reader: Array) -> tuple[Array, Contrast]:
    """The held-out values of the output that best tells the label on training rows, turned to rise
    with it, and how they compare with the best probe."""
    y, train = sample.y[sample.train], scores[sample.train]
    leans = (y - y.mean()) @ train / (train.std(0) + 1e-12)
    at = int(np.abs(leans).argmax())
    follower = np.sign(leans[at]) * scores[sample.test, at]
    return follower, contrast(
        AUC, follower, reader, sample.y[sample.test], sample.groups[sample.test]
    )


def _has_shortcut(follower: Array, following: Contrast, sample: Sample, own_share: float) -> bool:
    """A model that reads something which only goes with the feature errs where the two disagree,
    although the layer has it right. It then errs as confidently as it answers, or the patch works
    only by what it drags along: `own_share` is what is left of the effect without that."""
    errs_more = 1 - following.linear.value > 2 * (1 - following.nonlinear.value)
    if not (errs_more and following.gap.low > 0):
        return False
    labels = sample.y[sample.test]
    middle = np.mean([np.median(follower[labels == side]) for side in (0, 1)])
    margins = (follower - middle) * (2 * labels - 1)
    wrong, right = -margins[margins < 0], margins[margins > 0]
    is_confident = len(wrong) > 0 and np.median(wrong) > _CONFIDENT_ERRORS * np.median(right)
    return is_confident or own_share < _OWN_SHARE


def _donors(sample: Sample, other_labels: Array, places: Array) -> Array:
    """For each place, a training row of the other class whose other labels are most alike."""
    others = other_labels[sample.train]
    mismatch = np.square(others).sum(1) - 2 * other_labels[places] @ others.T
    mismatch += 1e6 * (sample.y[places, None] == sample.y[sample.train])
    return (mismatch + 0.5 * np.random.default_rng(0).random(mismatch.shape, np.float32)).argmin(1)


def _can_be_held(readings: Array, known: Array, labels: Array, others: Array) -> Array:
    """Which other probes can stay fixed while the coordinates, `known`, change."""
    overlap = _explained(readings, known)
    if known.shape[1] > 1 or _is_bent(known, labels):
        return overlap < 0.5  # a fold's side can be another feature; donors keep it
    # A probe that merely borrows this axis, for a label that it tells less well, is no rival.
    weaker = _explained(others, known) < _explained(labels[:, None], known) - 0.05
    return ~((overlap > 0.9) & weaker)


def _shortest_write(x: Array, labels: Array, space: Subspace) -> Array:
    """The least change to the standardised units that moves the coordinates. For a linear feature
    it is along the discriminant, which leans less than a probe on what only goes with the label."""
    spread = x.std(0) + 1e-12
    if space.size > 1 or _is_bent(project(x, space), labels):
        return np.linalg.pinv(space.read * spread[:, None]) * spread
    means = np.array([x[labels == side].mean(0) for side in (0, 1)])
    within = (x - means[labels.astype(int)])[subsample(np.arange(len(x)), 4000)] / spread
    variances, axes = principal_axes(within)
    apart = (means[1] - means[0]) / spread
    way = (apart - axes @ (variances / (variances + _SHRINKAGE) * (apart @ axes))) * spread
    return (way / (way @ space.read + 1e-20))[None].astype(np.float32)


def _is_bent(along: Array, labels: Array) -> bool:
    return bool(
        _explained(labels[:, None], along)[0] < _explained(labels[:, None], np.abs(along))[0]
    )


def _explained(targets: Array, by: Array) -> Array:
    """The share of each target column's variance that a linear fit on `by` accounts for."""
    targets, by = targets - targets.mean(0), by - by.mean(0)
    fitted = by @ np.linalg.lstsq(by, targets, rcond=1e-6)[0] if by.size else 0 * targets
    return fitted.var(0) / (targets.var(0) + 1e-20)
