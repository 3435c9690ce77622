"""The one object behind the window, the command line and Python. It delegates and remembers."""

from collections.abc import Sequence

import numpy as np

from foldviz.data.splits import label_matrix, stratified_sample
from foldviz.geometry.frames import Frame, Subspace, project
from foldviz.geometry.overview import MOST_MAPPED, nearest_rows, tsne
from foldviz.memory import remembered
from foldviz.study.patching import Patching
from foldviz.values import Array


class Study(Patching):
    """A network or stored activations, the rows it was run on, and every result so far.

    Wherever a method takes `output`, that is the output or pair of outputs to follow in place
    of the feature's own. `deep` also searches wide layers for rings and links.
    """

    @remembered()
    def overview(self, layer: str) -> tuple[Array, Array]:
        """A stratified sample of rows, and their t-SNE layout."""
        labels = label_matrix(self.rows.features, len(self.rows))
        rows = stratified_sample(np.arange(len(self.rows)), labels, MOST_MAPPED)
        return rows, tsne(np.asarray(self.activations(layer)[rows], np.float32))

    def neighbours(self, layer: str, row: int | str, count: int = 20) -> tuple[Array, Array]:
        """The rows nearest to a row or a text in the full layer, and their distances."""
        own = (
            self.typed(row).activations(layer)
            if isinstance(row, str)
            else self.activations(layer)[self.rows.checked([row])]
        )
        return nearest_rows(self.activations(layer), np.asarray(own[0], np.float32), count)

    @remembered(lasting=False, costly=False)
    def coordinates(self, layer: str, axes: Frame | Subspace) -> Array:
        return project(self.activations(layer), axes)

    def with_feature(self, name: str, rows: Sequence[int]) -> "Study":
        """A study with one more feature, present on `rows`."""
        study = Study(
            self.name, self.network, self.rows.with_feature(name, rows), None, self.device
        )
        study.bookmarks, study.view, study.inputs = self.bookmarks, self.view, self.inputs
        study.prepare()
        return study
