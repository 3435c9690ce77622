"""One layer, loaded and prepared once for every question asked of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldviz.data.rows import Rows
from foldviz.geometry.whitened import Whitened, whiten
from foldviz.networks.outputs import Followed
from foldviz.patching.site import Site, thinned
from foldviz.probes.sample import Sample
from foldviz.values import Array


@dataclass(frozen=True)
class Workbench:
    """`cells` counts those of the whole audit, which every test of significance allows for."""

    site: Site
    rows: Rows
    sample: Sample
    cells: int

    @cached_property
    def whitened(self) -> Whitened:
        return whiten(self.sample)

    @property
    def training(self) -> Array:
        return self.sample.x[self.sample.train]

    def other_features(self, feature: int) -> list[int]:
        """Those from other columns: the classes of one column are no independent evidence."""
        column = self.rows.features[feature].column
        return [at for at, other in enumerate(self.rows.features) if other.column != column]

    def other_labels(self, feature: int) -> Array:
        """(rows, other features), with a missing label counted as halfway."""
        return np.nan_to_num(self.sample.labels[self.other_features(feature)].T, nan=0.5)

    def output_scores(self, followed: Followed, ids: Array) -> Array:
        return followed.score(self.site.network.outputs()[ids])

    def whitened_gradients(self, followed: Followed) -> Array:
        rows = thinned(self.sample.ids[self.sample.train], 4 * self.site.effort.rows)
        weights = np.tile(followed.weights, (len(rows), 1))
        gradients = self.site.network.gradients(self.site.layer, rows, weights)
        z = self.whitened.z[self.sample.train]
        return gradients @ ((self.training - self.whitened.mean).T @ z / len(z))
