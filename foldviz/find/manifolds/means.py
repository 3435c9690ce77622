"""The mean activation at each value of a variable, and how much of it is noise."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import BY_CHANCE, OUTLYING
from foldviz.find.manifolds.entities import at_middle_values, narrow_entities
from foldviz.find.manifolds.groups import GroupErrors, group_errors_of
from foldviz.find.manifolds.noise import Noise, loud_directions, noise_of
from foldviz.find.manifolds.others import Adjustment, Column, own_effect
from foldviz.find.manifolds.pooling import pooling_of
from foldviz.find.manifolds.rows import averaged

_ROUNDING = 1e-12  # of a squared length: ten times the last digit of a float32, squared
_MOST_COMPONENTS = 96  # of the means, that the tests work on; more than any fit has terms


@dataclass(frozen=True)
class Observations:
    """Rows of a layer, with their values and groups, and the other columns to fit with them.
    Neighbouring values of a variable that is `ordered` may share a mean."""

    x: Array
    values: Array
    groups: Array
    is_ordered: bool
    others: tuple[Column, ...] = ()

    def of_rows(self, rows: Array) -> Observations:
        others = tuple(column.of_rows(rows) for column in self.others)
        return replace(
            self, x=self.x[rows], values=self.values[rows], groups=self.groups[rows], others=others
        )


@dataclass(frozen=True)
class ValueMeans:
    """`means` (values, units) lie around `centre`, and `places` are their values.

    Every test sees the `quiet` means, in which directions that hold only loud noise are turned
    down. `row_noise` is theirs too. `row_size` is the mean squared length of a row.
    """

    places: Array
    centre: Array
    means: Array
    quiet: Array
    row_noise: Noise
    row_size: float
    group_errors: GroupErrors | None = None
    short_periods: tuple[float, ...] = ()
    adjustment: Adjustment = Adjustment()

    def __len__(self) -> int:
        return len(self.places)

    @property
    def noise(self) -> Array:
        """The squared error that each mean is expected to have, or 0 with one row a value."""
        return self.row_noise.errors

    @property
    def noise_rank(self) -> float:
        return self.row_noise.rank

    @cached_property
    def components(self) -> Array:
        """The means on their widest principal axes, which no order of the values influences."""
        count, width = self.quiet.shape
        if count <= width:
            sizes, vectors = np.linalg.eigh(self.quiet @ self.quiet.T)
            scores = vectors * np.sqrt(sizes.clip(0))
        else:
            scores = self.quiet @ np.linalg.eigh(self.quiet.T @ self.quiet)[1]
        return np.ascontiguousarray(scores[:, ::-1][:, :_MOST_COMPONENTS])

    @property
    def total(self) -> float:
        return float(np.sum(self.quiet**2))

    @cached_property
    def _lengths(self) -> Array:
        return np.sum((self.quiet - np.median(self.quiet, axis=0)) ** 2, axis=1)

    @cached_property
    def outlying(self) -> Array:
        """For each mean, 1, or by how many times its squared distance passes the usual limit."""
        limit = OUTLYING * np.quantile(self._lengths, 0.8) + 1e-12 * self.total
        return np.maximum(1, self._lengths / limit)

    @cached_property
    def unordered_variances(self) -> Array:
        """How far each mean would stray if the values had no order: by its rows' noise, and by an
        offset of its own. Dividing by these makes the means exchangeable."""
        precisions = 1 / (self.noise + 1e-12 * self.total)
        offset = np.average(self._lengths / self.outlying - self.noise, weights=precisions)
        return max(0.0, offset) + self.noise + 1e-12 * self.total

    @property
    def chance_apart(self) -> float:
        """That rows and groups alone would part the values so far."""
        return self.row_noise.chance

    @property
    def are_all_equal(self) -> bool:
        """To within the rounding of single precision."""
        return not self.total > _ROUNDING * len(self) * self.row_size

    def could_be_chance(self, patterns: Array, beside: Array) -> bool:
        """Whether the groups that values share could give these patterns (values, any)."""
        errors = self.group_errors
        return errors is not None and errors.chance(patterns, beside) > BY_CHANCE

    def reordered(self, order: Array, places: Array) -> ValueMeans:
        moved = replace(
            self,
            places=places,
            means=self.means[order],
            quiet=self.quiet[order],
            row_noise=replace(self.row_noise, errors=self.noise[order]),
            group_errors=self.group_errors and self.group_errors.reordered(order),
        )
        if "components" in vars(self):  # they do not depend on the order, and are slow to find
            vars(moved)["components"] = self.components[order]
        return moved


def _with_independent_values(observed: Observations) -> tuple[Observations, str | None]:
    """With the name of the entities, if some of their rows had to be left out."""
    if not observed.is_ordered or observed.values.ndim > 1:
        return observed, None
    entities = narrow_entities(observed.others, observed.values, observed.groups)
    if entities is None:
        return observed, None
    rows = at_middle_values(entities, observed.values)
    others = tuple(
        column for column in observed.others if not np.array_equal(column.codes, entities.codes)
    )
    regrouped = replace(observed, groups=entities.codes, others=others).of_rows(rows)
    return regrouped, entities.name if len(rows) < len(observed.x) else None


def value_means(observed: Observations) -> ValueMeans:
    """Rows of one group and value count as one."""
    observed, entities = _with_independent_values(observed)
    centre = observed.x.mean(0, dtype=np.float64).astype(np.float32)
    row_size = float(np.mean(np.einsum("ij,ij->i", observed.x, observed.x, dtype=float)))
    observed = replace(observed, x=observed.x - centre)
    pooling = pooling_of(observed.x, observed.values, observed.is_ordered)
    if len(pooling.rows) < len(observed.x):
        observed = observed.of_rows(pooling.rows)
    slots = pooling.slots
    groups = observed.groups
    x, adjustment = own_effect(observed.x, observed.values, slots, observed.others)
    units = np.unique(slots * (groups.max() + 1) + groups, return_inverse=True)[1]
    if units.max() + 1 < len(x):
        firsts = np.unique(units, return_index=True)[1]
        x = averaged(x, units)
        slots = slots[firsts]
        groups = groups[firsts]
    means = averaged(x, slots)
    within = x - means[slots]
    middle = means.mean(0)
    means = means - middle
    loud = loud_directions(within, means, slots)
    noise = noise_of(within, means, slots, loud)
    if errors := group_errors_of(x, slots, groups, loud):
        # As with rows, a direction that was kept for differing is turned down for this test.
        even = group_errors_of(x, slots, groups, replace(loud, is_real=loud.is_real & False))
        noise = replace(noise, chance=max(noise.chance, (even or errors).chance()))
    return ValueMeans(
        places=pooling.places,
        centre=centre + middle,
        means=means.astype(float),
        quiet=loud.scaled(means, loud.quieting).astype(float),
        row_noise=noise,
        row_size=row_size,
        group_errors=errors,
        short_periods=pooling.short_periods,
        adjustment=replace(adjustment, entities=entities),
    )
