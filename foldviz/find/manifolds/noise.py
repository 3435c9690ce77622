"""How the rows of one value differ, and the directions in which that would drown a shape."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.devices import device_matrix
from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import BY_CHANCE, NEGLIGIBLE
from foldviz.find.manifolds.rows import effective_rank

_MOST_CHOOSING = 160  # rows that give the noise's widest directions, which costs their cube
_MOST_DIRECTIONS = 40  # that are looked at one by one
_BORROWED_ROWS = 4  # a value's own spread is averaged with so many typical rows, to steady it


@dataclass(frozen=True)
class LoudDirections:
    """The noise's widest `directions` (units, any). `gains` would bring each down to the level of
    the rest. In one that `is_real`, the means differ by more than the rows explain. In one that
    `is_shared` they differ by less, as when every value comes in the same templates. Rows that
    helped to choose the directions lie along them by that alone; any other `is_fresh`."""

    directions: Array
    gains: Array
    is_real: Array
    is_shared: Array
    is_fresh: Array

    def scaled(self, x: Array, gains: Array) -> Array:
        if (gains == 1).all():
            return x
        along = device_matrix(x) @ self.directions
        return x - (along * (1 - gains).astype(np.float32)) @ self.directions.T

    @property
    def quieting(self) -> Array:
        """Only what is plain noise is turned down, so the shape keeps its proportions."""
        return np.where(self.is_real | self.is_shared, 1, self.gains)


@dataclass(frozen=True)
class Noise:
    """`errors` are the squared error that each mean is expected to have, over `rank` effective
    directions and with `freedom` rows to tell it by. With too few they are 0. `chance` is that of
    rows alone parting the values so far."""

    errors: Array
    rank: float
    freedom: int
    chance: float = 1.0


def loud_directions(within: Array, means: Array, slots: Array) -> LoudDirections:
    """They are chosen on the rows of some values, and measured on those of the others."""
    from scipy.special import fdtri

    counts = np.bincount(slots)
    random = np.random.default_rng(0)
    is_choosing = (random.permutation(len(counts)) % 3 == 0)[slots]
    chosen = random.permutation(np.flatnonzero(is_choosing))[:_MOST_CHOOSING]
    choosing = within[chosen]
    freedom = int(np.sum(~is_choosing)) - len(np.unique(slots[~is_choosing]))
    sizes, vectors = np.linalg.eigh((choosing @ choosing.T).astype(float))
    most = min(_MOST_DIRECTIONS, within.shape[1] // 2, freedom // 2)
    kept = np.flatnonzero(sizes > 1e-10 * sizes[-1])[::-1][:most]
    directions = (choosing.T @ vectors[:, kept] / np.sqrt(sizes[kept])).astype(np.float32)
    if not len(kept):
        none = np.zeros(0, bool)
        return LoudDirections(directions, np.ones(0), none, none, np.ones(len(within), bool))
    # The rows of one value deviate from one mean, so a few of them tell much of the rest.
    is_fresh = (np.bincount(slots[chosen], minlength=len(counts)) < counts / 4)[slots]
    is_fresh[chosen] = False
    along = (device_matrix(within) @ directions)[~is_choosing].astype(float)
    variances = np.sum(along**2, axis=0) / freedom + 1e-30
    whole = np.einsum("ij,ij->i", within, within, dtype=float)[~is_choosing].sum() / freedom
    level = max((whole - variances.sum()) / (within.shape[1] - len(kept)), 0)
    level = max(level, NEGLIGIBLE * variances.min())
    between = (means - counts @ means / counts.sum()) @ directions
    ratios = counts @ between**2 / (len(counts) - 1) / variances
    chance = BY_CHANCE / len(kept)
    return LoudDirections(
        directions,
        gains=np.sqrt(level / variances).clip(max=1),
        is_real=ratios > fdtri(len(counts) - 1, freedom, 1 - chance),
        is_shared=ratios < fdtri(len(counts) - 1, freedom, BY_CHANCE),
        is_fresh=is_fresh,
    )


def noise_of(within: Array, means: Array, slots: Array, loud: LoudDirections) -> Noise:
    """Of the quieted means. What every value shares adds nothing to it."""
    counts = np.bincount(slots)
    freedom = len(within) - len(counts)
    if freedom < len(counts) / 4:  # a few chance repeats say little of the rest
        return Noise(np.zeros(len(counts)), 1.0, 0)
    is_own = ~loud.is_shared
    own, rank = _variances(within, slots, loud, loud.quieting * is_own)
    typical = np.average(own, weights=counts - 1)
    variances = (own * (counts - 1) + _BORROWED_ROWS * typical) / (counts - 1 + _BORROWED_ROWS)
    # A direction was kept for differing, so the test of whether values differ turns all down.
    even = _variances(within, slots, loud, loud.gains * is_own)
    chance = _chance_apart(loud.scaled(means, loud.gains), counts, *even)
    return Noise(variances / counts, rank, freedom, chance)


def _variances(
    within: Array, slots: Array, loud: LoudDirections, gains: Array
) -> tuple[Array, float]:
    """Of each value's rows, and the rank of that noise, with the directions so scaled."""
    counts = np.bincount(slots)
    is_used = (counts > 1)[slots] & (loud.is_fresh | (gains == 1).all())
    within = loud.scaled(within, gains)[is_used]
    slots = slots[is_used]
    squares = (
        np.einsum("ij,ij->i", within, within, dtype=float) * (counts / (counts - 1).clip(1))[slots]
    )
    used = np.bincount(slots, minlength=len(counts))
    own = np.bincount(slots, squares, len(counts)) / used.clip(1)
    return np.where(used > 0, own, squares.mean()), effective_rank(within)


def _chance_apart(means: Array, counts: Array, variances: Array, rank: float) -> float:
    """An F-test. Each value is set against its own rows, so one wild row cancels out."""
    from scipy.special import fdtrc

    has_spread = counts > 1
    if has_spread.sum() < 2:
        return 1.0
    means = means[has_spread]
    counts = counts[has_spread]
    variances = variances[has_spread]
    between = counts @ np.sum((means - counts @ means / counts.sum()) ** 2, axis=1)
    expected = (1 - counts / counts.sum()) @ variances
    if not expected:
        return float(not between)
    count = len(counts) - 1
    spare = count / np.mean(1 / (counts - 1)) * 2 / 3  # a third may have gone to choose directions
    return float(fdtrc(count * rank, spare * rank, between / expected))
