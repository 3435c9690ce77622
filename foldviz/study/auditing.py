"""The questions that a study answers about verdicts and shapes."""

from typing import Any

import numpy as np

from foldviz.audit.comparison import Difference, difference
from foldviz.audit.diagnosis import diagnose
from foldviz.audit.evidence import Evidence, cross_validate, gather_evidence, measure_complexity
from foldviz.audit.links import Link, find_link
from foldviz.audit.power import measure_power
from foldviz.audit.results import Audit, Cell, Diagnosis
from foldviz.errors import InputError
from foldviz.geometry.cycle import ClassRing, class_ring
from foldviz.memory import remembered
from foldviz.parallel import each_result
from foldviz.probes.complexity import Complexity
from foldviz.probes.grid import LayerProbes, probe_layer
from foldviz.progress import report
from foldviz.study.state import Output, StudyState, output_names, shared_across_depths
from foldviz.values import Array


class Auditing(StudyState):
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
        found = self.diagnosis(layer, feature, output_names(output), False)
        return (
            self.diagnosis(layer, feature, output_names(output), True)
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
    @shared_across_depths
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
    @shared_across_depths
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

    def compare(self, other: "Auditing") -> tuple[Difference, ...]:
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


def _audit_layer(
    study: Auditing, layer: str, features: tuple[str, ...], deep: bool
) -> tuple[str, tuple[Cell, ...], dict[str, Any]]:
    known = set(study.memory.lasting)
    cells = study.cells(layer, features, deep)
    return (
        layer,
        cells,
        {key: found for key, found in study.memory.lasting.items() if key not in known},
    )
