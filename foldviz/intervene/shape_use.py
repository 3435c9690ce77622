"""Whether the model uses a shape: does a steered row answer as a real row of the target value?"""

import numpy as np

from foldviz.core.intervention import STRAIGHT
from foldviz.core.scoring.intervals import Z_95
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, value
from foldviz.intervene.answers import whole_logits
from foldviz.intervene.controls import Interchange, scrambled
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.steering import Steering
from foldviz.intervene.use import CONFOUNDED
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.probes.distances import squared_distances

USED = "used"
PARTLY_USED = "partly used"
UNUSED = "not used here"
UNFOLLOWED = "not followed"

SHAPE = "the whole shape"
LINE = "the best line"
RANDOM = "a random shape"
SWAP = "the whole layer"

_FEWEST_ROWS = 8  # with fewer, the intervals of the shape and of the random one always overlap
_FEWEST_SHARE = 0.25  # of rows must answer otherwise than their donors, or the rest are exceptions
_MOST_DONORS = 4000  # to choose from, since each row is compared with each of them
_RANDOM_SHAPES = 3  # the median counts, since in a narrow layer one may hit the unit that is read
_MOST_CIRCLES = 3  # to try without the rest: the strongest, then two, then three
_DIMENSIONS_TRIED = (1, 2, 4, 8)  # to show how much of the shape a picture of it leaves out
# Outputs that do not compete may be any numbers.
_DIFFERENT = 0.5  # of their usual spread lies between two answers that differ
_NEAR = 1 / 3  # of the way to its donor is the most that a steered row may have left to go


@value("ShapeUse")
class ShapeUse:
    """`rates` gives, for each way to move a row, how often it then answered as a real row with the
    target value does. Only the `rows` count, of those `tried`, where that is another answer."""

    layer: str
    feature: str
    verdict: str
    tried: int
    rows: int
    rates: dict[str, Estimate]


def measure_shape_use(
    point: PatchPoint,
    feature: str,
    steering: Steering,
    own: Array,
    rows: Array,
    periods: dict[str, float],
    followed: TargetLogit | None = None,
) -> ShapeUse:
    """`own` holds every row's value. `periods` names the circles to try by themselves. The
    answer is all the outputs, unless one is `followed`."""
    rng = np.random.default_rng(0)
    donors = _donors(point.network.activations(point.layer), steering, own, rows, rng)

    border = None if followed is None else _border(point, followed, own, rows)

    def answers(some: Array, changes: Array | None = None) -> Array:
        if followed is None:
            return _answers(point, whole_logits(point, some, changes))
        if changes is None:
            scores = followed.score(point.network.outputs()[some][None])[..., None]
        else:
            scores = followed.score(point.shifted(some, changes))[..., None]
        return scores if border is None else (scores > border).astype(float)

    before = answers(rows)[0]
    real = answers(donors)[0]
    distance = np.linalg.norm(real - before, axis=1)
    exclusive = point.network.description.exclusive if followed is None else border is not None
    differs = distance > (0 if exclusive else _DIFFERENT * np.linalg.norm(before.std(0)))
    count = int(differs.sum())
    if count < max(_FEWEST_ROWS, _FEWEST_SHARE * len(rows)):
        return ShapeUse(point.layer, feature, UNFOLLOWED, len(rows), count, {})

    def arrival_rate(given: Array) -> Estimate:
        left = np.linalg.norm(given - real[differs], axis=1)
        return _wilson(left <= (0 if exclusive else _NEAR * distance[differs]))

    interchange = Interchange(point, rows[differs], donors[differs])
    ways = _ways_to_steer(steering, interchange, own, periods)
    random = (scrambled(ways[SHAPE], rng) for _ in range(_RANDOM_SHAPES))
    outcome = interchange.run(list(ways.values()), random, answers)
    by_rate = sorted(outcome.random, key=lambda given: arrival_rate(given).value)
    steered = dict(zip(ways, outcome.changed, strict=True))
    given = {
        SHAPE: steered[SHAPE],
        LINE: steered[LINE],
        RANDOM: by_rate[_RANDOM_SHAPES // 2],
        SWAP: outcome.swapped,
    }
    rates = {name: arrival_rate(answer) for name, answer in (given | steered).items()}
    return ShapeUse(point.layer, feature, _verdict(rates), len(rows), count, rates)


def _border(point: PatchPoint, followed: TargetLogit, own: Array, tested: Array) -> float | None:
    """For a variable of two values, the output halfway between them, on rows that are not tested.
    Its answer is then a side of that border: how far past it a real row lies is not the bit's."""
    values = np.unique(own[~np.isnan(own)])
    if len(values) != 2:
        return None
    scores = np.delete(followed.score(point.network.outputs()), tested)
    others = np.delete(own, tested)
    return float(np.mean([np.median(scores[others == value]) for value in values]))


def _ways_to_steer(
    steering: Steering, interchange: Interchange, own: Array, periods: dict[str, float]
) -> dict[str, Array]:
    """The whole shape, the best line, and parts of the shape."""
    ends = interchange.rows, own[interchange.rows], own[interchange.donors]
    ways = {SHAPE: steering.changes(*ends), LINE: steering.changes(*ends, STRAIGHT)}
    for count in range(1, 1 + min(len(periods), _MOST_CIRCLES)):
        names = ", ".join(list(periods)[:count])
        names = names.replace(", frequency", ",").replace(", period", ",")
        ways[f"only {names}"] = steering.changes(*ends, periods=list(periods.values())[:count])
    most = max(_DIMENSIONS_TRIED)
    axes = steering.widest_axes(most)
    for count in _DIMENSIONS_TRIED:
        if count < axes.shape[1] or count == axes.shape[1] == most:
            name = f"its {count} widest dimensions" if count > 1 else "its widest dimension"
            ways[name] = ways[SHAPE] @ axes[:, :count] @ axes[:, :count].T
    return ways


def _verdict(rates: dict[str, Estimate]) -> str:
    if rates[SHAPE].low <= rates[RANDOM].high:
        return UNUSED
    return USED if rates[SHAPE].low > 0.5 else PARTLY_USED


def _answers(point: PatchPoint, logits: Array) -> Array:
    exclusive = point.network.description.exclusive
    return logits.argmax(-1, keepdims=True) if exclusive else logits


def _donors(
    layer: Array, steering: Steering, own: Array, rows: Array, rng: np.random.Generator
) -> Array:
    """For each row, one with another value, drawn at random, that is otherwise most like it."""
    known = np.flatnonzero(~np.isnan(own.reshape(len(own), -1).sum(1)))
    pool = np.sort(rng.permutation(known)[:_MOST_DONORS])
    rest, theirs = (steering.remainder(layer[some], own[some]) for some in (rows, pool))
    apart = squared_distances(rest, theirs)
    donors = []
    values = own.reshape(len(own), -1)
    for row, distances in zip(rows, apart, strict=True):
        target = values[rng.choice(pool[(values[pool] != values[row]).any(1)])]
        donors.append(pool[np.where((values[pool] == target).all(1), distances, np.inf).argmin()])
    return np.array(donors)


def _wilson(hits: Array) -> Estimate:
    share = float(hits.mean())
    extra = Z_95**2 / len(hits)
    middle = (share + extra / 2) / (1 + extra)
    reach = np.sqrt(extra * share * (1 - share) + extra**2 / 4) / (1 + extra)
    return Estimate(share, max(0.0, float(middle - reach)), min(1.0, float(middle + reach)))


def shape_use_sentence(use: ShapeUse) -> str:
    if use.verdict == UNFOLLOWED:
        return (
            f"The model's likeliest answer hardly follows {use.feature} in these rows: another "
            f"value changes it in {use.rows} of {use.tried}. So steering can show little here."
        )
    if use.verdict == CONFOUNDED:
        return (
            f"Steering {use.feature} at {use.layer} moves the answer, but the model may be reading "
            "something that only goes with it."
        )
    said = {USED: "uses", PARTLY_USED: "partly uses", UNUSED: "was not seen to use"}[use.verdict]
    shape, line, random, swap = (use.rates[name] for name in (SHAPE, LINE, RANDOM, SWAP))
    return (
        f"The model {said} the shape of {use.feature} at {use.layer}. Steered along all of it, "
        f"{shape.value:.0%} of {use.rows} rows [{shape.low:.0%}, {shape.high:.0%}] answer as a "
        f"real row with the target value does. The best line gives {line.value:.0%}, a random "
        f"shape {random.value:.0%}, and swapping the whole layer {swap.value:.0%}."
    )
