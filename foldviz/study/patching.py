"""The questions that a study answers by intervening."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldviz.audit.axes import feature_frame, feature_subspace, raw_subspace
from foldviz.errors import InputError
from foldviz.geometry.frames import Frame, Subspace
from foldviz.memory import remembered
from foldviz.networks.outputs import Followed, follow
from foldviz.networks.protocol import Edit, Network
from foldviz.patching.circuit import Circuit, Surface, find_circuit, read_out_surface
from foldviz.patching.edits import POINT, RAW, default_kind, make_edit
from foldviz.patching.single import Patched, patch_once
from foldviz.patching.site import Site, thinned
from foldviz.patching.sweep import Sweep, sweep
from foldviz.patching.use import Use, measure_use
from foldviz.probes.verdicts import NOT_FOUND
from foldviz.study.auditing import Auditing
from foldviz.study.state import Output, output_names, shared_across_depths
from foldviz.values import Array
from foldviz.view import Camera, Colour, View


class Patching(Auditing):
    @remembered()
    @shared_across_depths
    def subspace(
        self,
        layer: str,
        feature: str,
        output: tuple[str, ...] | None = None,
        deep: bool = True,
        raw: bool = False,
    ) -> Subspace:
        diagnosis, index = self.diagnose(layer, feature, output, deep), self._index(feature)
        if not diagnosis.cell.rank or diagnosis.scores is None:
            raise InputError(f"{feature} has no subspace at {layer}. {diagnosis.cell.note}")
        if raw:
            return raw_subspace(self.bench(layer), index)
        return feature_subspace(self.bench(layer), self.probes(layer), index, diagnosis)

    @remembered()
    @shared_across_depths
    def frame(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Frame:
        """Three axes that show the feature: its subspace, filled up."""
        space = self.subspace(layer, feature, output, deep)
        return feature_frame(
            self.bench(layer),
            self._index(feature),
            self.diagnose(layer, feature, output, deep),
            space,
        )

    def patch_kind(
        self, layer: str, feature: str, kind: str | None, output: Output = None, deep: bool = True
    ) -> str:
        shape = self.diagnose(layer, feature, output, deep).shape
        return kind or default_kind(shape.name if shape else None)

    def patch(
        self,
        layer: str,
        feature: str,
        kind: str | None = None,
        output: Output = None,
        tau: Sequence[float] | None = None,
        rows: Sequence[int] | None = None,
        text: str | None = None,
        deep: bool = True,
    ) -> Sweep:
        """Sweep τ on held-out rows, on `rows`, or on `text`. `kind` is `axis`, `raw`,
        `magnitude`, `angle` or `radius`; by default, whichever suits the shape."""
        self._runnable(layer)
        kind = self.patch_kind(layer, feature, kind, output, deep)
        if tau is None and rows is None and text is None:
            return self.sweep(layer, feature, kind, output_names(output), deep)
        taus, ids = (
            None if given is None else tuple(np.ravel(given).tolist()) for given in (tau, rows)
        )
        return self.sweep_on(layer, feature, kind, output_names(output), deep, taus, ids, text)

    @remembered()
    @shared_across_depths
    def sweep(
        self, layer: str, feature: str, kind: str, output: tuple[str, ...] | None, deep: bool
    ) -> Sweep:
        return self.sweep_on(layer, feature, kind, output, deep, None, None, None)

    @remembered(lasting=False)
    def sweep_on(
        self,
        layer: str,
        feature: str,
        kind: str,
        output: tuple[str, ...] | None,
        deep: bool,
        taus: tuple[float, ...] | None,
        rows: tuple[int, ...] | None,
        text: str | None,
    ) -> Sweep:
        space = self.subspace(layer, feature, output, deep, kind == RAW)
        site, ids = self.patch_rows(layer, rows, text)
        return sweep(
            site,
            space,
            kind,
            ids,
            self.bench(layer).training,
            self._logit(layer, feature, output, deep),
            None if taus is None else np.array(taus, float),
        )

    def patch_rows(
        self, layer: str, rows: Sequence[int] | None, text: str | None
    ) -> tuple[Site, Array]:
        """The network and rows that a patch runs on; many rows are sampled."""
        site = self._runnable(layer)
        if text is not None:
            return Site(self.typed(text), layer), np.zeros(1, int)
        return site, thinned(
            self.rows.split.test if rows is None else self.rows.checked(rows), site.effort.rows
        )

    @remembered()
    @shared_across_depths
    def use(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Use:
        """Whether the model uses the feature at this layer, or it is merely decodable."""
        site, index = self._runnable(layer), self._index(feature)
        space, bench = self.subspace(layer, feature, output_names(output), deep), self.bench(layer)
        others = bench.other_labels(index)[~np.isnan(bench.sample.labels[index])]
        probes = self.probes(layer).directions[:, bench.other_features(index)]
        sample, followed = bench.sample.only(index).binary(), self.followed(feature, output)
        use = measure_use(site, sample, space, others, probes, followed)
        if self.diagnose(layer, feature, output, deep).verdict == NOT_FOUND:
            use = replace(use, verdict=NOT_FOUND)
        own = self.followed(feature)
        return replace(use, output_is_own=own is not None and own.name == use.output)

    def _logit(
        self, layer: str, feature: str, output: tuple[str, ...] | None, deep: bool
    ) -> Followed:
        """The chosen output, or the feature's own, or else the one that it moves most."""
        return self.followed(feature, output) or follow(
            self.description, [self.use(layer, feature, output, deep).output]
        )

    @remembered()
    @shared_across_depths
    def circuit(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Circuit | None:
        """The next layer's opposing units, if it reads the feature's axis that way."""
        site, space = self._runnable(layer), self.subspace(layer, feature, output, deep)
        return find_circuit(
            site, space, self._logit(layer, feature, output, deep), self.parts[0], self.parts[2]
        )

    @remembered()
    @shared_across_depths
    def surface(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Surface:
        site, frame = self._runnable(layer), self.frame(layer, feature, output, deep)
        followed = self._logit(layer, feature, output, deep)
        return read_out_surface(site, frame, followed, self.bench(layer).training, self.parts[2])

    @remembered(lasting=False)
    def typed(self, text: str) -> Network:
        """The network on one new text."""
        return self.network.on_texts([text])

    def sweep_for(self, view: View) -> Sweep:
        kind, (rows, text) = (
            None if view.patch.kind == POINT else view.patch.kind,
            view.patched_rows,
        )
        return self.patch(
            view.layer, view.feature or "", kind, view.output, None, rows, text, view.deep
        )

    def edit(self, view: View) -> Edit:
        layer, feature = view.layer, view.feature or ""
        kind = self.patch_kind(layer, feature, view.patch.kind, view.output, view.deep)
        return make_edit(
            kind,
            self.subspace(layer, feature, view.output, view.deep, kind == RAW),
            [view.patch.setting],
        )

    def patched(self, view: View) -> Patched:
        """The outputs before and after the view's patch, on the rows that it applies to."""
        if view.patch.setting and not self.network.is_instant(view.layer):
            return self.patched_slowly(replace(view, camera=Camera(), colour=Colour()))
        return self._patched(view)

    @remembered(lasting=False)
    def patched_slowly(self, view: View) -> Patched:
        return self._patched(view)

    def _patched(self, view: View) -> Patched:
        site, rows = self.patch_rows(view.layer, *view.patched_rows)
        return patch_once(site, rows, self.edit(view) if view.patch.setting else None)
