"""Format 1's results, as the measurements of format 2. Frozen, as `format1.py` is."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldviz.core.scoring.contrast import Contrast, contrast
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array, build_value
from foldviz.core.variables.variable import Feature
from foldviz.io.rows.rows import Rows

# The question that took the place of each old function.
_ABOUT_A_CELL = {
    "frame": "frame",
    "evidence": "evidence",
    "complexity": "complexity",
    "link": "link",
    "use": "use",
    "sweep": "τ sweep",
    "circuit": "circuit",
    "surface": "surface",
}
_SAME_ARGUMENTS = {"cross_validate": "folds", "class_ring": "class ring", "overview": "t-SNE"}
_VERSIONED = {"probes", "search", "further search"}
_READ_ALL_LABELS = {
    *("relations", "linear axis", "frame", "evidence", "power"),
    *("use", "τ sweep", "circuit", "surface"),
}
_FEWEST_ROWS = 20  # in each class, for a verdict in those releases
# A layer, a feature, whether the search was deep, and the outputs that guided it.
type _CellKey = tuple[str, str, bool, tuple[str, ...] | None]


def converted_results(
    results: dict[str, Any], method: int, rows: Rows, activations: Callable[[str], Array]
) -> dict[str, Any]:
    """Results were keyed by a function's name and arguments. `method` was the version of all."""
    asked = [(*json.loads(key), result) for key, result in results.items()]
    conversion = _Conversion(asked, method, rows, activations)
    conversion.add_probes()
    conversion.add_searches()
    conversion.add_axes()
    conversion.add_the_rest()
    return conversion.measurements


@dataclass
class _Conversion:
    asked: list[tuple[Any, ...]]
    method: int
    rows: Rows
    activations: Callable[[str], Array]
    measurements: dict[str, Any] = field(default_factory=dict)
    further: list[_CellKey] = field(default_factory=list)

    def add_probes(self) -> None:
        for (layer,), old in self._results_of("probes"):
            for at, feature in enumerate(self.rows.features):
                self._add("probes", (layer, feature.name), self._probing(old, at, feature))

    def add_searches(self) -> None:
        for (layer, feature, output, deep), old in self._results_of("diagnosis"):
            if old.scores is None:
                continue
            search = self._search(old)
            is_further = bool(output or deep)
            self._add("search", (layer, feature), search, overrides=not is_further)
            if is_further:
                self.further.append((layer, feature, deep, _names(output)))
                self._add("further search", [self.further[-1]], search)

    def add_axes(self) -> None:
        shaped = set()
        for (layer, feature, output, deep), old in self._results_of("diagnosis"):
            if old.subspace is None:
                continue
            shaped.add((layer, feature))
            cell = self._best_search(layer, feature)
            names = ("side", "harmonics", "shares_plane_with")
            relations = _built("Relations", **{name: getattr(old, name) for name in names})
            self._add("relations", [cell], relations, cell[2:] == (deep, _names(output)))
        for (layer, feature, _, _, raw), space in self._results_of("subspace"):
            if raw or (layer, feature) not in shaped:
                self._add("raw axis" if raw else "linear axis", (layer, feature), space)

    def add_the_rest(self) -> None:
        for name, arguments, result in self.asked:
            if name == "power":
                tallies = {
                    shape: _built("Tally", found=int(hit), trials=1)
                    for shape, hit in result.items()
                }
                self._add(name, arguments[:2], tallies)
            elif name in _SAME_ARGUMENTS:
                self._add(_SAME_ARGUMENTS[name], arguments, result)
            elif name in _ABOUT_A_CELL:
                layer, feature, *rest = arguments
                cell = self._best_search(layer, feature)
                deep = rest.pop() if rest else True
                rest = [] if name == "frame" else rest
                self._add(_ABOUT_A_CELL[name], (cell, *rest), result, overrides=deep == cell[2])

    def _results_of(self, function: str) -> list[tuple[list[Any], Any]]:
        return [(arguments, result) for name, arguments, result in self.asked if name == function]

    def _add(self, tag: str, arguments: Sequence[Any], result: Any, overrides: bool = True) -> None:
        key = json.dumps([tag, *arguments])
        if overrides or key not in self.measurements:
            self.measurements[key] = _built(
                "Measurement",
                tag=tag,
                version=self.method if tag in _VERSIONED else 1,
                reads_all_labels=tag in _READ_ALL_LABELS,
                result=result,
            )

    def _converted(self, tag: str, *arguments: Any) -> Any:
        measurement = self.measurements.get(json.dumps([tag, *arguments]))
        return measurement and measurement.result

    def _best_search(self, layer: str, feature: str) -> _CellKey:
        """The one that speaks for a cell, under which its other results are kept."""
        usual: _CellKey = layer, feature, False, None
        first = self._converted("search", layer, feature)
        if first is None or first.has_named_shape:
            return usual
        searches = {usual: first}
        for cell in self.further:
            if cell[:2] == usual[:2]:
                searches[cell] = self._converted("further search", cell)
        return max(
            searches,
            key=lambda cell: (searches[cell].has_named_shape, searches[cell].validation, cell[2]),
        )

    def _contrast(self, feature: Feature, linear: Array, nonlinear: Array) -> Contrast:
        held_out = self.rows.probed[2]
        held_out = held_out[feature.known[held_out]]
        labels = feature.targets[held_out].astype(np.float32)
        return contrast(feature.metric, linear, nonlinear, labels, self.rows.split.groups[held_out])

    def _probing(self, old: Any, at: int, feature: Feature) -> Any:
        known = feature.known[self.rows.probed[2]]
        probes = _built(
            "Probes",
            linear=old.linear[at, known],
            nonlinear=old.nonlinear[at, known],
            linear_validation=float(old.linear_validation[at]),
            nonlinear_validation=float(old.nonlinear_validation[at]),
            centre=old.centre,
            direction=old.directions[:, at],
            bias=float(old.biases[at]),
            live_units=old.live_units,
            rank=old.rank,
        )
        if shortage := _shortage(feature, self.rows.probed):
            return _built("Probing", probes=probes, contrast=None, shortage=shortage)
        measured = self._contrast(feature, probes.linear, probes.nonlinear)
        return _built("Probing", probes=probes, contrast=measured)

    def _search(self, old: Any) -> Any:
        cell = old.cell
        linear = self._converted("probes", cell.layer, cell.feature).probes.linear
        measured = self._contrast(self.rows.feature(cell.feature), linear, old.scores)
        return _built(
            "Search",
            reader=cell.reader or "an MLP probe",
            scores=old.scores,
            validation=measured.nonlinear.value,
            contrast=measured,
            source=old.search,
            is_partial=old.can_go_deeper,
            shape=_built("unnamed") if old.subspace is None else self._shape(old),
            candidates=old.candidates,
            note=cell.note,
        )

    def _shape(self, old: Any) -> Any:
        name = old.cell.shape.name
        space = old.subspace
        if name == "link":
            linking = old.linking
            return _built(
                name, number=linking.number, linking=linking, loops=linking.loops, space=space
            )
        if name == "masked":
            return _built(name, far_rows=old.outliers, space=space)

        # The rest of each read-out was not saved, and follows from the training rows.
        feature = self.rows.feature(old.cell.feature)
        rows = self.rows.probed[0]
        rows = rows[feature.known[rows]]
        x = self.activations(old.cell.layer)[rows]
        points = ((x - space.centre) @ space.read).astype(np.float32)
        labels = feature.classes[rows]
        if name == "unnamed":
            landmarks = points / space.spread
            return _built(
                name, landmarks=landmarks, labels=labels, spread=space.spread, space=space
            )
        if name == "fold" and space.size > 1:
            terms = np.column_stack([np.abs(points[:, 0]), points[:, 1], np.ones(len(points))])
            across, up, _ = np.linalg.lstsq(terms, labels)[0].tolist()
            return _built("slanted fold", weights=(across, up), space=space)
        if name in ("fold", "xor", "shell"):
            shape = _built(name, space=space)
        else:
            shape = _built("ring", turns=old.cell.shape.harmonic, space=space)
        return replace(shape, sign=float(np.sign(auc(shape.score(points), labels) - AUC.chance)))


def _built(tag: str, /, **content: Any) -> Any:
    return build_value(tag, content)


def _names(output: str | int | list[str] | None) -> tuple[str, ...] | None:
    return (str(output),) if isinstance(output, str | int) else tuple(output or ()) or None


def _shortage(feature: Feature, parts: Sequence[Array]) -> str | None:
    """Why those releases gave a feature no verdict, if they gave none."""
    labels = [feature.targets[part[feature.known[part]]] for part in parts]
    every = np.concatenate(labels)
    if feature.metric != AUC:
        is_varied = all(len(np.unique(part)) > 2 for part in labels)
        if is_varied and len(every) >= 2 * _FEWEST_ROWS:
            return None
        return f"Only {len(every)} rows have a value, or too few differ."
    smallest = min(np.sum(every == side) for side in (0, 1))
    if smallest < _FEWEST_ROWS:
        return f"A verdict needs {_FEWEST_ROWS} rows in each class, and one has {smallest}."
    for name, part in zip(("training", "validation", "held-out"), labels, strict=True):
        if min(np.sum(part == side) for side in (0, 1)) < 2:
            return f"The split leaves fewer than 2 {name} rows in one class."
    return None
