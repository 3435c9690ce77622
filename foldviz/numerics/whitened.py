"""A layer in whitened coordinates, where the search for shapes takes place."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from foldviz.core.devices import DeviceMatrix, backend_for, side_by_side
from foldviz.core.values import Array
from foldviz.io.splits import stratified_sample, subsample
from foldviz.numerics.hollow import MOST_COMPONENTS, Bands, hollow_planes
from foldviz.numerics.neighbours import local_axes
from foldviz.numerics.probes.basis import (
    Basis,
    active_shares,
    centred_product,
    column_moments,
    fit_basis,
)
from foldviz.numerics.probes.distances import row_lengths
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import WIDE, far_out, trimmings
from foldviz.numerics.pursuit import flat_axes, rows_to_pursue, widest_pursuable

MOST_DIMENSIONS = 1024  # searched for every shape; narrower ones are left to `narrow.py`, for speed
_MOST_ROWS = 7000  # training rows for fitting a shape, which has too few parameters to need more
_BLOCK = 8192  # spare rows read at once, which bounds the memory of their unwhitened copy
_RAREST_UNIT = 0.002  # share of rows; whitening a rarer unit would turn those rows into outliers


@dataclass(frozen=True)
class Whitened:
    """`z = (x - mean) @ matrix`. What needs no labels is worked out once for all features.
    The widest axes come first, and `rest` whitens those past the last. `read_rows` gives the
    layer's `spare_rows`, which are training rows beyond those of `z`."""

    z: Array
    mean: Array
    matrix: Array
    training: Array
    train: slice
    validation: slice
    rest: Array
    read_rows: Callable[[Array], Array] | None = None
    spare_rows: Array = field(default_factory=lambda: np.zeros(0, int))
    _hollow: dict[Bands, Array] = field(default_factory=dict, init=False)
    _narrower: dict[int, Whitened] = field(default_factory=dict, init=False)

    @property
    def dimensions(self) -> int:
        return self.z.shape[1]

    @property
    def rank(self) -> int:
        return self.dimensions + self.rest.shape[1]

    @cached_property
    def mixing(self) -> Array:
        """(units, dimensions): how each unit goes with each axis."""
        backend = backend_for(self.training)
        centred = backend.put(self.training) - backend.put(self.mean)
        z = backend.put(self.z[self.train])
        return backend.get(centred.T @ z) / len(z)

    def with_axes(self, x: Array, axes: Array) -> Whitened:
        """`axes` lie among the `rest`, and come last. `x` holds the rows of `z`."""
        more = self.rest @ axes
        z = side_by_side(self.z, centred_product(x, self.mean, more))
        return replace(self, z=z, matrix=np.hstack([self.matrix, more]))

    @cached_property
    def flat_axes(self) -> Array:
        return flat_axes(
            self._training_rows(rows_to_pursue(self.dimensions)), self.z[self.validation]
        )

    def _training_rows(self, count: int) -> Array:
        """A copy of the training rows, with spare ones to make up `count`. Those are gathered in
        blocks, since they can be several times as many as the rest."""
        backend = backend_for(self.z)
        sampled = self.z[self.train]
        spare = subsample(self.spare_rows, max(0, count - len(sampled)))
        z = backend.empty(len(sampled) + len(spare), self.dimensions)
        z[: len(sampled)] = backend.put(sampled)
        for at in range(0, len(spare), _BLOCK):
            assert self.read_rows is not None
            block = centred_product(self.read_rows(spare[at : at + _BLOCK]), self.mean, self.matrix)
            z[len(sampled) + at :][:_BLOCK] = backend.put(block)
        return backend.wrapped(z)

    def hollow_planes(self, bands: Bands) -> Array:
        """(dimensions, 2, planes)."""
        if bands not in self._hollow:
            planes = hollow_planes(self.z[self.train] @ self._components, bands)
            self._hollow[bands] = np.tensordot(self._components, planes, 1)
        return self._hollow[bands]

    @cached_property
    def local_axes(self) -> Array:
        """(dimensions, count): where rows differ most from their nearest neighbours."""
        return self._components @ local_axes(self.z[self.train] @ self._components)

    @cached_property
    def _components(self) -> Array:
        """The axes of the layer's own widest principal components, before it was standardised."""
        backend = backend_for(self.z)
        spread = column_moments(self.z[self.train])[1]
        mixing = backend.put(self.mixing / spread)
        axes = backend.get(backend.eigh(mixing.T @ mixing)[1])
        return axes[:, ::-1][:, :MOST_COMPONENTS] / spread[:, None]

    @property
    def widest_pursuable(self) -> int:
        return widest_pursuable(self.train.stop + len(self.spare_rows))

    def narrowed(self, width: int) -> Whitened:
        """The same layer with only its `width` widest directions."""
        if width < self.dimensions and width not in self._narrower:
            z = first_columns(self.z, width)
            self._narrower[width] = replace(self, z=z, matrix=self.matrix[:, :width])
        return self._narrower.get(width, self)

    @cached_property
    def trimmings(self) -> list[Array]:
        if self.dimensions > WIDE and not far_out(row_lengths(self.z)).any():
            return []
        return trimmings(self.z, self.train)


def whiten(sample: Sample, basis: Basis | None = None) -> Whitened:
    """Keeps low-variance directions, where a trained shape often lies, as far as rows allow.
    The probes' `basis` serves, unless some units are too rarely active to whiten."""
    shares = active_shares(sample.x[sample.train])
    if basis is None or np.any((shares > 0) & (shares < _RAREST_UNIT)):
        basis = fit_basis(sample.x[sample.train], _RAREST_UNIT)
    scale = basis.whitening(min(0.5, (basis.rank / basis.fitted_rows) ** 2))
    matrix, rest = np.split(basis.rotation * scale, [MOST_DIMENSIONS], axis=1)
    z = centred_product(sample.x, basis.mean, matrix)
    parts = (sample.train, sample.validation)
    return Whitened(z, basis.mean, matrix, sample.x[sample.train], *parts, rest)


def first_columns(z: Array, width: int) -> Array:
    return z[:, :width] if isinstance(z, DeviceMatrix) else np.ascontiguousarray(z[:, :width])


def whitened_sample(sample: Sample, layer: Whitened, feature: int) -> tuple[Sample, Array]:
    """One feature's binary sample in whitened coordinates, and its rows within the layer.

    A shape has few parameters, so many training rows are thinned.
    """
    binary = replace(sample.of_features([feature]), x=layer.z).binary()
    keep = ~np.isnan(binary.y)
    train = stratified_sample(np.flatnonzero(keep[binary.train]), binary.y[:, None], _MOST_ROWS)
    keep[binary.train] = np.isin(np.arange(binary.train_count), train)
    return binary if keep.all() else binary.where(keep), np.flatnonzero(keep)
