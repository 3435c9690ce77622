"""One layer, loaded and prepared once for every question asked of it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from foldviz.audit.probing import Probing
from foldviz.core.devices import rows_of
from foldviz.core.values import Array
from foldviz.find.hidden.fits import Fit
from foldviz.find.hidden.search import padded
from foldviz.find.hidden.shape import HiddenShape
from foldviz.intervene.point import PatchPoint
from foldviz.io.rows.rows import Rows
from foldviz.io.splits import subsample
from foldviz.models.outputs import TargetLogit
from foldviz.numerics.frames import make_subspace
from foldviz.numerics.narrow import ROWS_A_DIRECTION, narrow_axes
from foldviz.numerics.probes.basis import Basis, fit_basis
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.whitened import Whitened, whiten


@dataclass(frozen=True)
class LayerSample:
    """`spare_rows` are training rows beyond the sample, for work that needs many and no labels.
    `on_device` is the whole layer, if it lies on a GPU."""

    point: PatchPoint
    rows: Rows
    sample: Sample
    spare_rows: Array = field(default_factory=lambda: np.zeros(0, int))
    on_device: Array | None = None
    _by_clump: dict[bytes, LayerSample] = field(default_factory=dict, init=False)

    @cached_property
    def basis(self) -> Basis:
        return fit_basis(self.training)

    @cached_property
    def whitened(self) -> Whitened:
        # Not a method: that would tie the two in a cycle, and keep old layers in memory.
        read = partial(_rows, self.point, self.on_device)
        return replace(whiten(self.sample, self.basis), read_rows=read, spare_rows=self.spare_rows)

    def widened_for(self, feature: int) -> LayerSample:
        """With whatever the feature needs of the narrow directions that whitening leaves out."""
        layer = self.whitened
        single = self.sample.of_features([feature])
        if not layer.rest.size:
            return self
        definition = self.rows.features[feature]
        lacking = max(0, ROWS_A_DIRECTION * layer.rank - single.train_count)
        spare = subsample(self.spare_rows, lacking)
        labels = definition.metric.two_classes(definition.targets[spare], single.y[single.train])
        axes = narrow_axes(single.binary(), layer, _rows(self.point, self.on_device, spare), labels)
        if not axes.size:
            return self
        widened = replace(self)
        vars(widened).update(basis=self.basis, whitened=layer.with_axes(self.sample.x, axes))
        return widened

    def split_for(self, probing: Probing) -> LayerSample:
        """With the rows split as they were for a cell's probes."""
        if probing.clump_split is None:
            return self
        key = b"|".join(part.tobytes() for part in probing.clump_split.parts)
        if key not in self._by_clump:
            self._by_clump.clear()
            self._by_clump[key] = replace(self, sample=probing.clump_split.applied(self.sample))
        return self._by_clump[key]

    @property
    def training(self) -> Array:
        return self.sample.x[self.sample.train]

    def labels_of(self, feature: int) -> Sample:
        return self.sample.bare.only(feature)

    def placed(self, fit: Fit) -> HiddenShape:
        """A fit's shape with its axes in the layer's own units, scaled to about unit spread."""
        axes = padded(fit.axes, self.whitened.dimensions)
        scale = float(np.sqrt((self.whitened.z[self.sample.train] @ axes).var(0).mean()))
        read = self.whitened.matrix @ axes / scale
        return fit.shape.placed(make_subspace(self.training, read, fit.centre / scale), scale)

    def other_features(self, feature: int) -> list[int]:
        """Features from other columns. The classes of one column are no independent evidence."""
        column = self.rows.features[feature].column
        return [at for at, other in enumerate(self.rows.features) if other.column != column]

    def other_labels(self, feature: int) -> Array:
        """(rows, other features), with a missing label counted as halfway."""
        return np.nan_to_num(self.sample.labels[self.other_features(feature)].T, nan=0.5)

    def output_scores(self, followed: TargetLogit, ids: Array) -> Array:
        return followed.score(self.point.network.outputs()[ids])

    def whitened_gradients(self, followed: TargetLogit) -> Array:
        rows = subsample(self.sample.ids[self.sample.train], 4 * self.point.effort.rows)
        weights = np.tile(followed.weights, (len(rows), 1))
        gradients = self.point.network.gradients(self.point.layer, rows, weights)
        return gradients @ self.whitened.mixing


def _rows(point: PatchPoint, on_device: Array | None, rows: Array) -> Array:
    return rows_of(point.network.activations(point.layer) if on_device is None else on_device, rows)
