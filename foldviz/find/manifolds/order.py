"""Whether the values' order shows in the layer: a given order, or one that is searched for."""

from collections.abc import Callable
from functools import cache
from itertools import permutations

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import FALSE_ORDER_RATE, FEWEST_PLACES, ON_A_CURVE, ON_A_LINE
from foldviz.find.manifolds.curve import orthonormal, residual, wave
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.spectrum import Waves, all_turns

_ALL_ORDERS_UP_TO = 7  # values have 5,040 orders, few enough to try them all
_FEWEST_SHUFFLES = 199  # so that p can reach 0.005
_MOST_SHUFFLES = 1999  # and 0.0005, where few values make shuffling cheap
_TRIALS = (999, 19_999)  # sets of random points; the second only if none of the first is as neat
_MOST_SIMULATED = 40  # points in each set; more would only look less ordered
_ARCS = (1.0, 0.85, 0.7, 0.5, 0.2)  # of a full turn


def significance(count: int) -> float:
    """Five values have 60 orders, as do six on a loop; the best of those must be able to pass."""
    return FALSE_ORDER_RATE if count > 6 else 1 / 59


def _orders(count: int) -> Array:
    """The given order, then the shuffled ones."""
    if count <= _ALL_ORDERS_UP_TO:
        return np.array(list(permutations(range(count))))
    shuffles = int(np.clip(24_000 // count, _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    orders = np.tile(np.arange(count), (1 + shuffles, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders


def _shuffled_power(found: ValueMeans, contrasts: Array, orders: Array, most: int = 96) -> Array:
    """(orders, contrasts). Each mean is first divided by its own error, so that one of few rows
    can stand in for one of many."""
    weights, points = _exchangeable(found)
    points = points[:, :most].astype("f")
    contrasts = residual((weights * contrasts.T), weights).T.astype("f")
    contrasts /= np.linalg.norm(contrasts, axis=1, keepdims=True).clip(1e-3)
    parts = np.array_split(orders, 1 + orders.size * points.shape[1] // 2**20)
    power = np.concatenate([np.sum((contrasts @ points[part]) ** 2, axis=2) for part in parts])
    # What far-out means add by their size alone, where a contrast happens to weigh them most.
    by_size = np.sum(points**2, axis=1)[orders] @ (contrasts**2).T
    if len(found) <= FEWEST_PLACES:  # so few have too few orders to spare any
        return power - by_size
    return power / by_size.clip(1e-30)


def _exchangeable(found: ValueMeans) -> tuple[Array, Array]:
    """Each value's weight (values, 1), and the weighted components."""
    weights = found.unordered_variances[:, None] ** -0.5
    weights /= np.sqrt(np.mean(weights**2))
    tamed = found.components - np.median(found.components, axis=0)
    tamed /= np.sqrt(found.outlying)[:, None]
    return weights, residual(weights * tamed, weights)


def _most_unusual(statistics: Array) -> Array:
    """For each order, the farthest that any of its statistics lies above those of the others."""
    spread = statistics.std(0) + 1e-5 * np.abs(statistics).max()
    return ((statistics - statistics.mean(0)) / spread).max(1).astype(np.float32)


def order_probability(*layers: Array) -> float:
    """That a shuffled order, at its best layer, is as clear as the given one is at the first.
    Each is what `shuffled_orders` gave, so all hold the same shuffles."""
    return float(np.mean(np.max(layers, axis=0) >= layers[0][0] - 1e-3))


def shuffled_orders(found: ValueMeans, length: float, is_cyclic: bool) -> Array:
    """How clear the given order is, and then each shuffled one: by slow change along the values,
    or by one strong frequency."""
    count = len(found)
    orders = _orders(len(found))
    along = (np.arange(count) + 0.5) / count
    if is_cyclic and count <= 24:
        slow = Waves(along, 1, np.arange(1.0, count // 2 + 1)).rows
        pace = np.repeat(np.arange(1, count // 2 + 1), 2) * 2
    else:
        pace = np.arange(1, min(count, 25))
        slow = np.cos(np.pi * np.outer(pace, along)) * np.sqrt(2 / count)
    power = _shuffled_power(found, slow, orders)
    # Weighted thus, the powers add up to how close neighbours are, at two scales.
    statistics = [power @ np.cos(np.pi * pace / count), power @ (1 / pace)]
    if count >= 7:  # enough orders to spare: a cycle may be straight, and numbers may close
        other = Waves(along, 1, np.ones(1)).rows
        other = orthonormal((along - 0.5)[:, None]).T if is_cyclic else other
        statistics.append(_shuffled_power(found, other, orders).sum(1))
    if count > 9:
        waves = Waves(found.places, length, all_turns(found, length, 1 / (1 + (12 < count < 99))))
        power = _shuffled_power(found, waves.rows, orders, 24 if count < 400 else 8)
        statistics.append(power.reshape(len(orders), -1, 2).sum(2).max(1))
    return _most_unusual(np.column_stack(statistics))


def pair_probabilities(found: ValueMeans) -> list[float]:
    """For each of two numbers, with the other taken out."""
    standard = (found.places - found.places.mean(0)) / (found.places.std(0) + 1e-30)
    orders = _orders(len(found))
    weights, weighted = _exchangeable(found)
    probabilities = []
    for own, other in (standard.T, standard.T[::-1]):
        others = weights * np.vander(other, 1 + min(4, len(found) // 6), increasing=True)
        contrast = orthonormal(residual(weights * own[:, None], others))[:, 0]
        points = residual(weighted, others)
        # Partly whitened, so that a few wide directions do not drown a faint map.
        points /= np.sqrt(points.var(0) + points.var(0).mean() + 1e-30)
        power = np.sum((contrast[orders] @ points) ** 2, axis=1)
        probabilities.append(float(np.mean(power >= power[0] - 1e-9)))
    return probabilities


def searched_order(found: ValueMeans) -> tuple[Array, float]:
    """The best order of unordered classes, and the chance that random means with the same
    principal variances, searched alike, would lie as neatly along a curve."""
    points = found.components
    count = len(found)
    widest = np.sum(points[:, 0] ** 2)
    noise = min(found.noise.mean(), (found.total - widest) / (count - 2))
    straight = (widest - noise) / (found.total - noise * (count - 1))
    if found.means.shape[1] < 3:  # there any means lie on a line, or around their middle
        straight = 0
    if straight > ON_A_LINE:
        order = points[:, 0].argsort()
        is_spread = np.diff(points[order, 0]).max() < 0.5 * np.ptp(points[:, 0])
        # Against means that are scattered over as few as three directions.
        return order, _rank(straight, _straightness, count) if is_spread else 1.0
    if points.shape[1] < 2:
        return np.arange(count), 1.0
    (order,), (neatness,) = _along_arcs(points[None, :, :2])
    chance = _rank(neatness, _neatness, count)
    return order, chance if neatness > ON_A_CURVE else max(chance, 0.05)


def _rank(observed: float, measure: Callable[[Array], Array], count: int) -> float:
    for trials in _TRIALS:
        beaten = int(np.sum(_by_chance(measure, min(count, _MOST_SIMULATED), trials) >= observed))
        if beaten:
            break
    return (1 + beaten) / (1 + trials)


@cache
def _by_chance(measure: Callable[[Array], Array], count: int, trials: int) -> Array:
    random = np.random.default_rng(0).standard_normal((trials, count, 3))
    return measure(random - random.mean(1, keepdims=True))


def _straightness(sets: Array) -> Array:
    sizes = np.linalg.svd(sets, compute_uv=False) ** 2
    return sizes[:, 0] / sizes.sum(1)


def _neatness(sets: Array) -> Array:
    return _along_arcs(sets[..., :2])[1]


def _along_arcs(planes: Array) -> tuple[Array, Array]:
    """For each (points, 2): the order around its middle, starting after the widest gap, and the
    share of it that evenly spaced points on an arc explain."""
    white = np.linalg.svd(planes, full_matrices=False)[0]
    count = planes.shape[1]
    angles = np.arctan2(white[..., 1], white[..., 0])
    gaps = np.diff(np.sort(angles), append=angles.min(1, keepdims=True) + 2 * np.pi)
    start = gaps.argmax(1)[:, None] + 1
    orders = np.take_along_axis(angles.argsort(), (start + np.arange(count)) % count, axis=1)
    white = np.take_along_axis(white, orders[..., None], axis=1)
    shares = []
    for arc in _ARCS:
        turned = 2 * np.pi * arc * np.arange(count) / count
        even = orthonormal(np.column_stack([np.ones(count), np.cos(turned), np.sin(turned)]))
        shares.append(np.sum((even[:, 1:].T @ white) ** 2, axis=(1, 2)) / 2)
    return orders, np.max(shares, axis=0)


def is_repeated(found: ValueMeans, periods: tuple[float, ...] = ()) -> bool:
    """Whether slow change along the values, or these periods, show in separate groups of rows."""
    if found.group_errors is None:
        return True
    patterns = [found.places]
    if found.places.ndim == 1:
        along = (np.arange(len(found)) + 0.5) / len(found)
        paces = (np.arange(1, 1 + most) for most in (2, min(8, (len(found) - 1) // 2)))
        patterns = [np.cos(np.pi * np.outer(along, pace)) for pace in paces]
    if periods:
        patterns.append(np.column_stack([wave(found.places, one) for one in periods[:4]]))
    return min(map(found.group_errors.chance, patterns)) * len(patterns) <= significance(len(found))
