"""Whether the model uses a feature at a layer, or it is merely decodable there."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.results import Result
from foldviz.core.scoring.contrast import Contrast, contrast
from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import Array, value
from foldviz.intervene.controls import Interchange, Outcome, random_writes
from foldviz.intervene.point import PatchPoint
from foldviz.io.splits import subsample
from foldviz.models.description import PROBES
from foldviz.models.outputs import TargetLogit, centred
from foldviz.numerics.frames import Subspace, project, writing_directions
from foldviz.numerics.probes.basis import principal_axes
from foldviz.numerics.probes.sample import Sample

USED = "used"
DECODABLE = "merely decodable"
CONFOUNDED = "confounded"
UNCLEAR = "unclear"
UNREACHED = "not reached"
OTHERWISE = "read another way"
UNFOLLOWED = "not followed"

# Shifts, in standard deviations of the output. A balanced label that it answers exactly gives 2.
_FOLLOWS = 1.0  # half of that: swapping the whole layer plainly moves the answer
_CLEAR_EFFECT = 0.4  # a fifth of it
_NO_EFFECT = 0.15  # under a tenth of it; between these two, the verdict is unclear
_UNMOVED = 0.005  # rounding error

_TANGLED = 0.8  # the share of variance that the other features account for
_CROWDED = 0.95  # and the share of its coordinates that their probes do
_WEAKEST_FOLLOWING = 0.6  # an output's AUC for the label, below which it is not about the label
_SURE = 0.001  # that AUC's p, strict since the best of many outputs was chosen
_SHRINKAGE = 0.25  # of the classes' covariance, in standardised units
_OWN_SHARE = 0.67  # of the effect, what the shortest patch must achieve
_CONFIDENT_ERRORS = 0.85  # wrong answers' distance from the middle, over right answers'


@value("Use")
class Use(Result):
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
    description = point.network.description
    writes = _writes(sample, space, other_labels, other_probes)
    held_out = subsample(np.arange(len(sample.y))[sample.test], 2 * point.effort.control_rows)
    donors = sample.ids[sample.train][_donors(sample, other_labels, held_out)]
    interchange = Interchange(point, sample.ids[held_out], donors)
    moves = interchange.swap @ space.read
    random = random_writes(sample.x[sample.train], space, point.effort.controls)
    outcome = interchange.run(
        [moves @ write for write in (writes.loose, writes.strict, writes.shortest)],
        (moves @ write for write in random),
        point.shifted,
    )

    outputs = point.network.outputs()[sample.ids]
    before = outputs[held_out]
    if followed is None:
        readouts = centred(np.eye(before.shape[1]), description.exclusive)
    else:
        readouts = followed.weights[:, None]
    scores = outputs @ readouts
    may_be_whole = description.exclusive and before.shape[1] > 2 and not is_chosen
    effects = _effects(outcome, outputs, held_out, sample.y[held_out], readouts, may_be_whole)

    follower, following = _best_follower(scores, sample, reader)
    is_followed = following.linear.value >= _WEAKEST_FOLLOWING and following.linear_p < _SURE
    own_share = effects.shortest / (effects.agreed + 1e-12)
    has_shortcut = is_followed and _has_shortcut(follower, following, sample, own_share)
    is_tangled = _is_tangled(
        sample, other_labels, writes, scores[:, [effects.output]], effects, followed is not None
    )
    verdict = _verdict(effects, is_followed, is_tangled or has_shortcut)

    after = outcome.changed[0]
    if effects.is_whole_answer:
        flipped = after.argmax(1) != before.argmax(1)
    elif followed is None:
        flipped = (description.verdicts(after) != description.verdicts(before))[:, effects.output]
    else:
        flipped = followed.verdict(after) != followed.verdict(before)
    return Use(
        verdict,
        description.outputs[effects.output] if followed is None else followed.name,
        effects.agreed,
        effects.random,
        float(flipped.mean()),
        len(held_out),
        not description.chain,
        description.output_kind == PROBES,
        effects.whole_layer,
        output_auc=following.linear.value,
        has_shortcut=bool(has_shortcut and verdict == CONFOUNDED),
        is_whole_answer=effects.is_whole_answer,
    )


@dataclass(frozen=True)
class _Writes:
    """Three ways (coordinates, units) to move a feature's coordinates. The `loose` one holds the
    other labels fixed. The `strict` one also holds those of their probes that are `held`, and
    `crowding` is the share of the coordinates that those probes account for."""

    loose: Array
    strict: Array
    shortest: Array
    held: Array
    crowding: float


def _writes(sample: Sample, space: Subspace, other_labels: Array, other_probes: Array) -> _Writes:
    x = sample.x[sample.train]
    labels = sample.y[sample.train]
    others = other_labels[sample.train]
    coordinates = project(x, space)
    readings = (x - x.mean(0)) @ other_probes
    held = _can_be_held(readings, coordinates, labels, others)
    return _Writes(
        loose=writing_directions(x, space.read, others),
        strict=writing_directions(x, space.read, np.column_stack([others, readings[:, held]])),
        shortest=_shortest_write(x, labels, space),
        held=held,
        crowding=_explained(coordinates, readings[:, held]).max(),
    )


@dataclass(frozen=True)
class _Effects:
    """Mean shifts of the `output` that moved most, or of the whole answer. The loose and the strict
    write have `agreed` on the first. `loose` is of any output, and `largest` by any change."""

    output: int
    is_whole_answer: bool
    agreed: float
    loose: float
    shortest: float
    random: float
    whole_layer: float
    largest: float


def _effects(
    outcome: Outcome,
    outputs: Array,
    held_out: Array,
    labels: Array,
    readouts: Array,
    may_be_whole: bool,
) -> _Effects:
    """`readouts` (outputs, any) are what may be followed; the whole answer is one more."""
    before = outputs[held_out]
    after = np.concatenate([outcome.changed, outcome.random])
    readouts = readouts / ((outputs @ readouts).std(0) + 1e-12)
    shifts = (after - before) @ readouts
    toward_other_class = (1 - 2 * labels)[:, None]
    swap_shifts = (outcome.swapped - before) @ readouts * toward_other_class
    if may_be_whole:
        toward, distance = _toward_donors(outputs, before, outcome.swapped, after)
        shifts = np.dstack([shifts, toward])
        swap_shifts = np.column_stack([swap_shifts, distance])

    agreed = np.where(shifts[0] * shifts[1] > 0, np.abs(shifts[:2]).min(0), 0).mean(0)
    sizes = np.abs(shifts).mean(1)
    random = np.quantile(sizes[len(outcome.changed) :], 0.95, axis=0)
    output = int(agreed[: readouts.shape[1]].argmax())
    beyond_random = agreed - random
    is_whole_answer = may_be_whole and bool(beyond_random[-1] > beyond_random[output])
    which = -1 if is_whole_answer else output
    return _Effects(
        output,
        is_whole_answer,
        agreed=float(agreed[which]),
        loose=sizes[0].max(),
        shortest=sizes[2, which],
        random=float(random[which]),
        whole_layer=abs(float(swap_shifts[:, which].mean())),
        largest=max(sizes.max(), np.abs(swap_shifts[:, which]).mean()),
    )


def _is_tangled(
    sample: Sample,
    other_labels: Array,
    writes: _Writes,
    output: Array,
    effects: _Effects,
    has_own_output: bool,
) -> bool:
    """Whether the effect could be another feature's."""
    labels = sample.y[sample.train, None]
    others = other_labels[sample.train]
    output = output[sample.train]
    if _explained(labels, others)[0] > _TANGLED:
        return True
    # Nothing says that this output is about the feature, and it moves only with what tags along.
    if not has_own_output and effects.shortest < _NO_EFFECT < _CLEAR_EFFECT <= effects.agreed:
        return True
    # An output that follows a label whose probe could not be held fixed may have moved with it,
    # unless it plainly follows this label among rows that agree on the others.
    is_rivalled = _explained(output, others[:, ~writes.held])[0] > _explained(output, labels)[0]
    is_crowded = writes.crowding > _CROWDED or (is_rivalled and not writes.held.all())
    return bool(is_crowded and (not has_own_output or effects.whole_layer < _FOLLOWS))


def _verdict(effects: _Effects, is_followed: bool, could_be_another: bool) -> str:
    beats_random = effects.agreed > effects.random
    moves_plainly = min(effects.agreed, effects.shortest) >= _NO_EFFECT and beats_random
    if effects.largest < _UNMOVED:
        return UNREACHED
    if not is_followed and not moves_plainly:
        return UNFOLLOWED
    if could_be_another and effects.loose >= _NO_EFFECT:
        return CONFOUNDED
    if effects.agreed >= _CLEAR_EFFECT and beats_random:
        return USED
    if effects.loose >= _CLEAR_EFFECT > effects.agreed:
        return CONFOUNDED
    if effects.agreed >= _NO_EFFECT:
        return UNCLEAR
    return OTHERWISE if effects.whole_layer >= _FOLLOWS else DECODABLE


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
    y = sample.y[sample.train]
    train = scores[sample.train]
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
    wrong = -margins[margins < 0]
    right = margins[margins > 0]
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
    targets = targets - targets.mean(0)
    by = by - by.mean(0)
    fitted = by @ np.linalg.lstsq(by, targets, rcond=1e-6)[0] if by.size else 0 * targets
    return fitted.var(0) / (targets.var(0) + 1e-20)
