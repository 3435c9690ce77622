"""The mean activation at each value of a variable, and how much of it is noise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldviz.core.devices import DeviceMatrix, device_matrix
from foldviz.core.values import Array
from foldviz.find.manifolds.repeats import BY_CHANCE, Repeats, effective_rank, repeats_of

MOST_VALUES = 1100  # a little over the numbers up to 1,024; tests cost its square
_POOLED_VALUES = 256  # bins for a number whose values are not evenly spaced
_RARE = 0.25  # of the rows that a typical row's value has
_TOLD_APART = 5  # standard errors
_MOST_FOR_NOISE = 400  # rows that describe the noise's spectrum, which costs their cube
_MOST_SHARED = 40  # directions of noise that are looked at one by one
_MOST_COMPONENTS = 96  # of the means, that the tests work on; more than any fit has terms


@dataclass(frozen=True)
class ValueMeans:
    """`means` (values, units) lie around `centre`, and `places` are their values.

    `noise` is the squared error that each mean is expected to have, or 0 with one row a value.
    `noise_rank` is the number of directions that it effectively fills.
    """

    places: Array
    centre: Array
    means: Array
    noise: Array
    noise_rank: float
    repeats: Repeats | None = None

    def __len__(self) -> int:
        return len(self.places)

    @cached_property
    def components(self) -> Array:
        """The means on their widest principal axes, which no order of the values influences."""
        count, width = self.means.shape
        if count <= width:
            sizes, vectors = np.linalg.eigh(self.means @ self.means.T)
            scores = vectors * np.sqrt(sizes.clip(0))
        else:
            scores = self.means @ np.linalg.eigh(self.means.T @ self.means)[1]
        return np.ascontiguousarray(scores[:, ::-1][:, :_MOST_COMPONENTS])

    @property
    def total(self) -> float:
        return float(np.sum(self.means**2))

    @property
    def are_told_apart(self) -> bool:
        """Whether the values differ by more than their rows do."""
        if not self.noise.any() or (self.repeats and self.repeats.chance() > BY_CHANCE):
            return False
        expected = self.noise.mean() * (len(self) - 1)
        error = np.sqrt(2 * np.sum(self.noise**2) / self.noise_rank)
        return bool(self.total - expected > _TOLD_APART * error)

    def could_be_chance(self, patterns: Array, beside: Array) -> bool:
        """Whether the groups that values share could give these patterns (values, any)."""
        return self.repeats is not None and self.repeats.chance(patterns, beside) > BY_CHANCE

    def reordered(self, order: Array, places: Array) -> ValueMeans:
        repeats = self.repeats and self.repeats.reordered(order)
        return replace(
            self, places=places, means=self.means[order], noise=self.noise[order], repeats=repeats
        )


def value_means(
    x: Array, values: Array, groups: Array, nuisances: Array, may_pool: bool
) -> ValueMeans:
    """Rows of one group and value count as one. `nuisances` are columns to regress out."""
    places, slots = np.unique(values, axis=0 if values.ndim > 1 else None, return_inverse=True)
    if may_pool and (pools := _pooled(places, np.bincount(slots))).max() + 1 < len(places):
        slots = pools[slots]
        places = averaged(values.reshape(len(values), -1), slots).reshape(-1, *values.shape[1:])
    centre = x.mean(0, dtype=np.float64).astype(np.float32)
    x = without(x - centre, slots, nuisances)
    units = np.unique(slots * (groups.max() + 1) + groups, return_inverse=True)[1]
    if units.max() + 1 < len(x):
        firsts = np.unique(units, return_index=True)[1]
        x = averaged(x, units)
        slots = slots[firsts]
        groups = groups[firsts]
    means = averaged(x, slots)
    counts = np.bincount(slots)
    within = _unshared(x - means[slots], means, counts)
    squares = np.bincount(slots, np.einsum("ij,ij->i", within, within))
    pooled = squares.sum() / max(1, len(x) - len(means))
    noise = np.where(counts > 1, squares / (counts - 1).clip(1), pooled) / counts
    noise *= np.median(counts) > 1  # a few chance repeats say little of the rest
    middle = means.mean(0)
    rank = effective_rank(within[:: 1 + len(within) // _MOST_FOR_NOISE])
    return ValueMeans(
        places,
        centre + middle,
        (means - middle).astype(float),
        noise,
        rank,
        repeats_of(x, slots, groups),
    )


def _unshared(within: Array, means: Array, counts: Array) -> Array:
    """Where every value comes in the same templates, rows differ in ways that the means do not.
    Those directions add no noise to the means, so they are taken out."""
    from scipy.special import chdtri

    some = within[np.random.default_rng(0).permutation(len(within))[:_MOST_FOR_NOISE]]
    chooser = some[: len(some) // 4]
    judge = some[len(some) // 4 :]
    if len(chooser) < 4 or not within.any():
        return within
    sizes, vectors = np.linalg.eigh(chooser @ chooser.T)
    kept = np.flatnonzero(sizes > 1e-4 * sizes[-1])[-_MOST_SHARED:]
    directions = chooser.T @ vectors[:, kept] / np.sqrt(sizes[kept])
    expected = np.mean((judge @ directions) ** 2, axis=0) * np.mean(1 / counts)
    observed = np.sum(((means - means.mean(0)) @ directions) ** 2, axis=0)
    shared = directions[:, observed < 0.7 * chdtri(len(means) - 1, 0.999) * expected]
    return within - device_matrix(within) @ shared @ shared.T if shared.size else within


def averaged(x: Array, codes: Array) -> Array:
    """The mean row of each code, from 0 up."""
    from scipy.sparse import csr_array

    weights = (1 / np.bincount(codes)[codes]).astype(np.result_type(x, np.float32))
    averaging = csr_array((weights, (codes, np.arange(len(codes)))))
    if x.dtype == np.float32 and averaging.shape[0] <= MOST_VALUES:
        x = device_matrix(x)
        if isinstance(x, DeviceMatrix):
            return averaging.toarray() @ x
    return averaging @ np.asarray(x)


def without(x: Array, slots: Array, nuisances: Array) -> Array:
    """Less the effect of the `nuisances` (rows, any), as it shows among rows of one value."""
    from scipy.special import chdtri

    if not nuisances.size:
        return x
    nuisances = nuisances - nuisances.mean(0)
    within = nuisances - averaged(nuisances, slots)[slots]
    inverse = np.linalg.pinv(within.T @ within, 1e-6, hermitian=True)
    x = x - (nuisances @ (inverse @ (within.T @ x))).astype(np.float32)
    # Where a nuisance goes with the value, the error in its effect is itself a smooth shape.
    # As far as the means could be that error, they are shrunk to the size of ordinary noise.
    means = averaged(x, slots)
    profiles = averaged(nuisances, slots)
    profiles -= profiles.mean(0)
    errors, patterns = np.linalg.eigh(profiles @ inverse @ profiles.T)
    ordinary = np.mean(1 / np.bincount(slots))
    rest = x - means[slots]
    expected = (ordinary + errors) * np.sum(rest**2) / max(1, len(x) - len(means))
    along = patterns.T @ means
    rank = effective_rank(rest[:_MOST_FOR_NOISE])
    is_error = np.sum(along**2, axis=1) < expected * chdtri(rank, 0.001) / rank
    excess = is_error * (1 - np.sqrt(ordinary / (ordinary + errors.clip(0))))
    return x - (patterns @ (excess[:, None] * along)).astype(np.float32)[slots]


def _pooled(places: Array, counts: Array) -> Array:
    """A slot for each value. Neighbours share one if they are very many, or rare."""
    if places.ndim > 1:
        if len(places) <= MOST_VALUES:
            return np.arange(len(places))
        side = int(MOST_VALUES**0.5)
        cells = places.argsort(0).argsort(0) * side // len(places)
        return np.unique(cells @ (side, 1), return_inverse=True)[1]
    steps = np.diff(places)
    is_lattice = np.median(steps) < 1.01 * steps.min()  # where a short period can be seen
    least = _RARE * np.median(np.repeat(counts, counts))
    if len(places) > (MOST_VALUES if is_lattice else _POOLED_VALUES):
        least = counts.sum() / _POOLED_VALUES
    elif len(places) <= 24:
        least = 0
    slots = np.empty(len(places), int)
    slot = 0
    held = 0
    for at, count in enumerate(counts):
        slots[at] = slot
        held = held + count
        if held >= least:
            slot = slot + 1
            held = 0
    return np.minimum(slots, max(0, slot - 1))
