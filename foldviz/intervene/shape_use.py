"""Whether the model uses a shape: does a steered row answer as a real row of the target value?"""

import numpy as np

from foldviz.core.intervention import STRAIGHT
from foldviz.core.progress import tracked
from foldviz.core.scoring.intervals import Z_95
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, value
from foldviz.intervene.answers import in_batches, whole_logits
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.steering import Steering, scrambled
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.probes.distances import squared_distances

USED, PARTLY_USED, UNUSED, UNFOLLOWED = "used", "partly used", "not used here", "not followed"
SHAPE, LINE, RANDOM, SWAP = "the whole shape", "the best line", "a random shape", "the whole layer"
_FEWEST_ROWS, _FEWEST_SHARE, _MOST_DONORS = 8, 0.25, 4000
_MOST_PARTS = 3
# Outputs that do not compete may be any numbers. Two answers then differ by half their usual
# spread, and a steered row has arrived within a third of the way.
_DIFFERENT, _NEAR = 0.5, 1 / 3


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
    rng, layer = np.random.default_rng(0), point.network.activations(point.layer)
    x = np.asarray(layer[rows], np.float32)
    donors = _donors(layer, steering, own, rows, rng)

    def answers(some: Array, changes: Array | None = None) -> Array:
        if followed is None:
            return _answers(point, whole_logits(point, some, changes))
        outputs = (
            point.network.outputs()[some][None] if changes is None else point.shifted(some, changes)
        )
        return followed.score(outputs)[..., None]

    before, real = answers(rows)[0], answers(donors)[0]
    way, tried = np.linalg.norm(real - before, axis=1), len(rows)
    exclusive = point.network.description.exclusive and followed is None
    differs = way > (0 if exclusive else _DIFFERENT * np.linalg.norm(before.std(0)))
    if differs.sum() < max(_FEWEST_ROWS, _FEWEST_SHARE * tried):
        return ShapeUse(point.layer, feature, UNFOLLOWED, tried, int(differs.sum()), {})
    rows, donors, real, x = rows[differs], donors[differs], real[differs], x[differs]
    ends = rows, own[rows], own[donors]
    ways = {SHAPE: steering.changes(*ends), LINE: steering.changes(*ends, STRAIGHT)}
    ways[RANDOM] = scrambled(ways[SHAPE], rng)
    ways[SWAP] = layer[donors] - x
    for count in range(1, 1 + min(len(periods), _MOST_PARTS)):
        name = f"only {', '.join(list(periods)[:count])}".replace(", frequency", ",").replace(
            ", period", ","
        )
        ways[name] = steering.changes(*ends, periods=list(periods.values())[:count])
    axes = steering.widest_axes(8)
    for count in (size for size in (1, 2, 4, 8) if size < axes.shape[1] + (size == 8)):
        name = f"its {count} widest dimensions" if count > 1 else "its widest dimension"
        ways[name] = ways[SHAPE] @ axes[:, :count] @ axes[:, :count].T
    batches = in_batches(point, np.array(list(ways.values()), np.float32))
    given = np.concatenate([answers(rows, one) for one in tracked(batches, "Steering")])
    hits = np.linalg.norm(given - real, axis=2) <= (0 if exclusive else _NEAR * way[differs])
    rates = dict(zip(ways, map(_wilson, hits), strict=True))
    verdict = UNUSED if rates[SHAPE].low <= rates[RANDOM].high else PARTLY_USED
    verdict = USED if verdict != UNUSED and rates[SHAPE].low > 0.5 else verdict
    return ShapeUse(point.layer, feature, verdict, tried, len(rows), rates)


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
    apart, donors = squared_distances(rest, theirs), []
    values = own.reshape(len(own), -1)
    for row, distances in zip(rows, apart, strict=True):
        target = values[rng.choice(pool[(values[pool] != values[row]).any(1)])]
        donors.append(pool[np.where((values[pool] == target).all(1), distances, np.inf).argmin()])
    return np.array(donors)


def _wilson(hits: Array) -> Estimate:
    share, extra = float(hits.mean()), Z_95**2 / len(hits)
    middle = (share + extra / 2) / (1 + extra)
    reach = np.sqrt(extra * share * (1 - share) + extra**2 / 4) / (1 + extra)
    return Estimate(share, max(0.0, float(middle - reach)), min(1.0, float(middle + reach)))


def shape_use_sentence(use: ShapeUse) -> str:
    if use.verdict == UNFOLLOWED:
        return (
            f"The model's likeliest answer hardly follows {use.feature} in these rows: another "
            f"value changes it in {use.rows} of {use.tried}. So steering can show little here."
        )
    said = {USED: "uses", PARTLY_USED: "partly uses", UNUSED: "was not seen to use"}[use.verdict]
    shape, line, random, swap = (use.rates[name] for name in (SHAPE, LINE, RANDOM, SWAP))
    return (
        f"The model {said} the shape of {use.feature} at {use.layer}. Steered along all of it, "
        f"{shape.value:.0%} of {use.rows} rows [{shape.low:.0%}, {shape.high:.0%}] answer as a "
        f"real row with the target value does. The best line gives {line.value:.0%}, a random "
        f"shape {random.value:.0%}, and swapping the whole layer {swap.value:.0%}."
    )
