"""The one object behind the window, the command line and Python. It delegates and remembers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from foldviz.audit.axes import feature_frame, feature_subspace, raw_subspace
from foldviz.audit.comparison import Difference, difference
from foldviz.audit.diagnosis import diagnose
from foldviz.audit.evidence import Evidence, cross_validate, gather_evidence, measure_complexity
from foldviz.audit.links import Link, find_link
from foldviz.audit.power import measure_power
from foldviz.audit.results import Audit, Cell, Diagnosis
from foldviz.audit.workbench import Workbench
from foldviz.data.labels import Classes, classes_of
from foldviz.data.rows import Rows
from foldviz.data.splits import label_matrix, stratified_sample
from foldviz.devices import using_device
from foldviz.errors import InputError, unknown
from foldviz.geometry.cycle import ClassRing, class_ring
from foldviz.geometry.frames import Frame, Subspace, project
from foldviz.geometry.overview import MOST_MAPPED, nearest_rows, tsne
from foldviz.memory import METHOD_VERSION, Memory, remembered
from foldviz.networks.outputs import Followed, follow, own_output
from foldviz.networks.protocol import Description, Edit, Network
from foldviz.networks.stored import StoredNetwork
from foldviz.options import Options
from foldviz.parallel import each_result
from foldviz.patching.circuit import Circuit, Surface, find_circuit, read_out_surface
from foldviz.patching.edits import POINT, RAW, default_kind, make_edit
from foldviz.patching.single import Patched, patch_once
from foldviz.patching.site import Site, thinned
from foldviz.patching.sweep import Sweep, sweep
from foldviz.patching.use import Use, measure_use
from foldviz.probes.complexity import Complexity
from foldviz.probes.grid import LayerProbes, probe_layer
from foldviz.probes.sample import make_sample, sampled_parts
from foldviz.progress import report
from foldviz.values import Array, digest
from foldviz.view import Bookmark, Camera, Colour, View

Output = str | Sequence[str] | None


class Study:
    """A network or stored activations, the rows it was run on, and every result so far.

    Wherever a method takes `output`, that is the output or pair of outputs to follow in place
    of the feature's own. `deep` also searches wide layers for rings and links.
    """

    def __init__(
        self,
        name: str,
        network: Network,
        rows: Rows,
        options: Options | None = None,
        device: str = "auto",
    ) -> None:
        self.name, self.network, self.rows, self.options, self.device = (
            name,
            network,
            rows,
            options,
            device,
        )
        self.key = digest(
            METHOD_VERSION, network.description.key, network.description.outputs, rows.fingerprint()
        )
        self.memory = Memory(self.key if options else None)
        self.view: View | None = None
        self.bookmarks: tuple[Bookmark, ...] = ()
        self._bench: Workbench | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bench": None}

    def __repr__(self) -> str:
        return f"<Study {self.name}: {self.description.summary}; {len(self.rows):,} rows>"

    @property
    def is_runnable(self) -> bool:
        return not self.description.cannot_run and bool(self.description.outputs)

    @property
    def is_portable(self) -> bool:
        """Whether it can be sent to another process cheaply: no live module, no large arrays."""
        if isinstance(self.network, StoredNetwork):
            return sum(getattr(layer, "nbytes", 0) for layer in self.network.layers.values()) < 2e8
        return not self.description.is_live

    @property
    def description(self) -> Description:
        return self.network.description

    @property
    def layers(self) -> list[str]:
        return list(self.description.layers)

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.rows.features]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, left out or sampled."""
        used, split = sum(map(len, self.parts)), self.rows.split
        sampled = used < len(split.train) + len(split.validation) + len(split.test)
        note = (
            f"Probes use a stratified sample of {used:,} rows, {len(self.parts[2]):,} of them "
            "held out."
        )
        return (*self.description.notes, *self.rows.notes, *[note] * sampled)

    @cached_property
    def parts(self) -> tuple[Array, Array, Array]:
        """The training, validation and held-out rows that probes use."""
        return sampled_parts(self.rows)

    def working(self) -> AbstractContextManager[None]:
        return using_device(self.device)

    def site(self, layer: str) -> Site:
        if layer not in self.description.layers:
            raise unknown("layer", layer, self.layers)
        return Site(self.network, layer)

    def activations(self, layer: str) -> Array:
        return self.network.activations(self.site(layer).layer)

    def bench(self, layer: str) -> Workbench:
        """Only the latest layer is kept, so memory does not grow with their number."""
        bench = self._bench
        if bench is None or bench.site.layer != layer:
            bench = self._bench = None
            sample = make_sample(self.activations(layer), self.rows, self.parts)
            cells = len(self.layers) * len(self.features)
            bench = self._bench = Workbench(self.site(layer), self.rows, sample, cells)
        return bench

    def _index(self, feature: str) -> int:
        return self.features.index(self.rows.feature(feature).name)

    def _runnable(self, layer: str) -> Site:
        if not self.is_runnable:
            raise InputError(self.description.cannot_run or "The model has no outputs to watch.")
        return self.site(layer)

    # The audit

    def audit(
        self, layer: str | None = None, feature: str | None = None, deep: bool = False
    ) -> Audit:
        """Verdicts and shapes for every cell, or for one layer or feature."""
        layers = self.layers if layer is None else [self.site(layer).layer]
        features = self.features if feature is None else [self.rows.feature(feature).name]
        found: dict[str, tuple[Cell, ...]] = {}
        jobs = [(self, name, tuple(features), deep) for name in layers if features]
        report("Auditing", 0, len(jobs))
        for name, cells, learned in each_result(_audit_layer, jobs):
            self.memory.lasting |= learned
            found[name] = cells
            report(f"Audited {name}", len(found), len(jobs), cells)
        return Audit(tuple(cell for name in layers for cell in found.get(name, ())), self.notes)

    @remembered()
    def cells(self, layer: str, features: tuple[str, ...], deep: bool = False) -> tuple[Cell, ...]:
        report(f"Probing {layer}", self.layers.index(layer), len(self.layers))
        return tuple(self.diagnose(layer, feature, deep=deep).cell for feature in features)

    @remembered()
    def probes(self, layer: str) -> LayerProbes:
        return probe_layer(self.bench(layer).sample)

    def diagnose(
        self, layer: str, feature: str, output: Output = None, deep: bool = True
    ) -> Diagnosis:
        """One cell's verdict, its shape and subspace, and the candidates that were ruled out."""
        found = self.diagnosis(layer, feature, _names(output), False)
        return (
            self.diagnosis(layer, feature, _names(output), True)
            if deep and found.can_go_deeper
            else found
        )

    @remembered()
    def diagnosis(
        self, layer: str, feature: str, output: tuple[str, ...] | None, deep: bool
    ) -> Diagnosis:
        index = self._index(feature)
        return diagnose(
            self.bench(layer), self.probes(layer), index, self.followed(feature, output), deep
        )

    @remembered()
    def evidence(self, layer: str, feature: str, deep: bool = True) -> Evidence:
        """The probe ladder, bootstrap intervals, controls, spectra and gating."""
        diagnosis = self.diagnose(layer, feature, deep=deep)
        return gather_evidence(
            self.bench(layer), self.probes(layer), self._index(feature), diagnosis
        )

    @remembered()
    def cross_validate(self, layer: str, feature: str) -> dict[str, Array]:
        diagnosis = self.diagnose(layer, feature, deep=False)
        return cross_validate(self.bench(layer), self._index(feature), diagnosis)

    @remembered()
    def complexity(self, layer: str, feature: str, deep: bool = True) -> Complexity:
        diagnosis = self.diagnose(layer, feature, deep=deep)
        return measure_complexity(
            self.bench(layer), self.probes(layer), self._index(feature), diagnosis
        )

    @remembered()
    def power(self, layer: str, feature: str, deep: bool = True) -> dict[str, bool]:
        """Which shapes the audit would have found here, had they been there."""
        return measure_power(self.bench(layer), self._index(feature), deep)

    @remembered()
    def link(self, layer: str, feature: str) -> Link:
        diagnosis = self.diagnose(layer, feature)
        return find_link(self.bench(layer), self._index(feature), diagnosis)

    @remembered()
    def class_ring(self, layer: str, column: str) -> ClassRing:
        """Whether the class means of a many-class column lie on a ring, and in what order."""
        return class_ring(self.bench(layer).sample, self.classes(column))

    def compare(self, other: "Study") -> tuple[Difference, ...]:
        """Each cell that the two share, as `other` minus this one."""
        if other.rows.fingerprint() != self.rows.fingerprint():
            raise InputError(
                "Models are compared on the same rows, labels and split; these differ."
            )
        layers = [layer for layer in self.layers if layer in other.layers]
        if not layers:
            raise InputError("The two models have no layer name in common.")
        found, test = [], self.parts[2]
        for layer in layers:
            for at, feature in enumerate(self.rows.features):
                known = ~np.isnan(feature.values[test])
                first, second = (
                    study.diagnose(layer, feature.name, deep=False) for study in (self, other)
                )
                if first.scores is not None and second.scores is not None:
                    linear = [study.probes(layer).linear[at, known] for study in (self, other)]
                    scores = np.array([linear[0], first.scores, linear[1], second.scores])
                    rows = test[known]
                    found.append(
                        difference(
                            (first.cell, second.cell),
                            scores,
                            feature.values[rows],
                            self.rows.split.groups[rows],
                        )
                    )
        return tuple(found)

    # Outputs and patches

    def followed(self, feature: str | None, output: Output = None) -> Followed | None:
        names = _names(output)
        return follow(self.description, names) if names else self._own_outputs.get(feature or "")

    @cached_property
    def _own_outputs(self) -> dict[str, Followed | None]:
        outputs = self.network.outputs()
        return {
            feature.name: own_output(self.description, outputs, self.rows, feature)
            for feature in self.rows.features
        }

    @cached_property
    def accuracies(self) -> dict[str, float]:
        """The model's own held-out accuracy, for each binary feature that has an output."""
        found, test = {}, self.rows.split.test
        for feature in self.rows.features:
            followed, known = self.followed(feature.name), test[~np.isnan(feature.values[test])]
            if followed and len(known) and not feature.numeric:
                found[feature.name] = float(
                    np.mean(
                        followed.verdict(self.network.outputs()[known]) == feature.values[known]
                    )
                )
        return found

    @remembered()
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
            return self.sweep(layer, feature, kind, _names(output), deep)
        taus, ids = (
            None if given is None else tuple(np.asarray(given).tolist()) for given in (tau, rows)
        )
        return self.sweep_on(layer, feature, kind, _names(output), deep, taus, ids, text)

    @remembered()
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
            self.followed(feature, output),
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
    def use(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Use:
        """Whether the model uses the feature at this layer, or it is merely decodable."""
        site, index = self._runnable(layer), self._index(feature)
        space, bench = self.subspace(layer, feature, _names(output), deep), self.bench(layer)
        others = bench.other_labels(index)[~np.isnan(bench.sample.labels[index])]
        probes = self.probes(layer).directions[:, bench.other_features(index)]
        return measure_use(
            site,
            bench.sample.only(index).binary(),
            space,
            others,
            probes,
            self.followed(feature, output),
        )

    def _logit(
        self, layer: str, feature: str, output: tuple[str, ...] | None, deep: bool
    ) -> Followed:
        return (
            self.followed(feature, output)
            or self.patch(layer, feature, None, output, deep=deep).followed
        )

    @remembered()
    def circuit(
        self, layer: str, feature: str, output: tuple[str, ...] | None = None, deep: bool = True
    ) -> Circuit | None:
        """The next layer's opposing units, if it reads the feature's axis that way."""
        site, space = self._runnable(layer), self.subspace(layer, feature, output, deep)
        return find_circuit(
            site, space, self._logit(layer, feature, output, deep), self.parts[0], self.parts[2]
        )

    @remembered()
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

    # Rows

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
    def classes(self, column: str) -> Classes:
        return classes_of(self.rows.column(column))

    @remembered(lasting=False, costly=False)
    def coordinates(self, layer: str, axes: Frame | Subspace) -> Array:
        return project(self.activations(layer), axes)

    def with_feature(self, name: str, rows: Sequence[int]) -> "Study":
        """A study with one more feature, present on `rows`."""
        study = Study(
            self.name, self.network, self.rows.with_feature(name, rows), None, self.device
        )
        study.bookmarks, study.view = self.bookmarks, self.view
        return study


def _names(output: Output) -> tuple[str, ...] | None:
    return (output,) if isinstance(output, str) else None if output is None else tuple(output)


def _audit_layer(
    study: Study, layer: str, features: tuple[str, ...], deep: bool
) -> tuple[str, tuple[Cell, ...], dict[str, Any]]:
    known = set(study.memory.lasting)
    cells = study.cells(layer, features, deep)
    return (
        layer,
        cells,
        {key: found for key, found in study.memory.lasting.items() if key not in known},
    )
