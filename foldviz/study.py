"""The one object behind the window, the command line and Python. It only passes questions on."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from foldviz.audit.evidence import Evidence
from foldviz.audit.links import LinkReport
from foldviz.audit.results import Audit, Diagnosis
from foldviz.audit.transfer import Transfer
from foldviz.core.errors import InputError
from foldviz.core.intervention import Intervention
from foldviz.core.results import Origin, presented, traced
from foldviz.core.variables.binary import Binary
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.ring import ClassRing
from foldviz.intervene.circuit import Circuit
from foldviz.intervene.positions import PositionMap
from foldviz.intervene.real_effect import AnswerMetric
from foldviz.intervene.shape_use import ShapeUse
from foldviz.intervene.steered import Steered
from foldviz.intervene.sweep import TauSweep
from foldviz.intervene.use import Use
from foldviz.intervene.value_axis import value_axis_of
from foldviz.io.rows.rows import Rows
from foldviz.models.network import Network
from foldviz.models.pretrained.poolings import MARK
from foldviz.numerics.probes.complexity import Complexity
from foldviz.options import Options
from foldviz.questions import answers, axes, cells, evidence, moves, patches
from foldviz.questions.base_study import (
    BaseStudy,
    Output,
    output_names,
    patch_point,
    target_logit,
    variable,
)
from foldviz.questions.geometry import every_geometry, geometry_at, mean_vectors, ring_of_classes
from foldviz.questions.inspection import Inspection, inspect_group, inspect_row
from foldviz.questions.marking import with_mark
from foldviz.questions.positions import position_map
from foldviz.questions.shape_use import shape_use_at
from foldviz.questions.tabular import Accuracies, Comparison, FoldScores, Geometries, Nearest, Power
from foldviz.questions.user_steering import Where, steering_calls
from foldviz.view import Bookmark, View

type Names = str | Sequence[str]

_OLDER = (
    "Some saved results were measured by an earlier foldviz. Its methods have changed since (see "
    "the changelog); open the source itself to measure them afresh."
)


class Study(BaseStudy):
    """A network or stored activations, the rows it was run on, and every result so far.

    Wherever a method takes `output`, that is the output or pair of outputs to follow in place
    of the feature's own. `deep` searches a wide layer for rings and links in more directions
    than its rows are likely to allow; the cell then keeps that result everywhere.
    """

    def __init__(
        self,
        name: str,
        network: Network,
        rows: Rows,
        options: Options | None = None,
        device: str = "auto",
    ) -> None:
        super().__init__(network, rows, device, is_cached=options is not None)
        self.name = name
        self.options = options
        self.inputs: frozenset[Path] = frozenset()  # no output replaces these; never saved
        self.view: View | None = None
        self.bookmarks: tuple[Bookmark, ...] = ()

    def __repr__(self) -> str:
        return f"<Study {self.name}: {self.description.summary}; {len(self.rows):,} rows>"

    def _repr_html_(self) -> str:
        return presented("as_html", self)

    def close(self) -> None:
        """Free the model's memory now, and not only when the study is no longer referred to.
        Every result stays, and the model is loaded again if a question needs it."""
        self.network.unload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, left out or sampled."""
        notes = [*self.description.notes, *self.rows.notes, *self.rows.sampling_note()]
        if self.store.has_older_methods():
            notes.append(_OLDER)
        return tuple(notes)

    @cached_property
    def accuracies(self) -> Accuracies:
        """The model's own held-out accuracy, for each binary feature that has an output."""
        found = Accuracies()
        test = self.rows.split.test
        for feature in self.rows.features:
            target = target_logit(self, feature.name)
            known = test[feature.known[test]]
            if target and len(known) and isinstance(feature, Binary):
                called = target.verdict(self.network.outputs()[known])
                found[feature.name] = float(np.mean(called == feature.values[known]))
        return found

    def audit(
        self, layer: str | None = None, feature: str | None = None, deep: bool = False
    ) -> Audit:
        """Verdicts and shapes for every cell, or for one layer or feature."""
        layers = self.layers if layer is None else [self.description.checked(layer)]
        features = self.features if feature is None else [self.rows.feature(feature).name]
        found = cells.audited_cells(self, layers, features, deep)
        return Audit(found, (*self.notes, *cells.unsearched_notes(self, found)))

    def diagnose(
        self, layer: str, feature: str, output: Output = None, deep: bool = False
    ) -> Diagnosis:
        """One cell's verdict, its shape and subspace, and the candidates that were ruled out."""
        return cells.diagnosis_at(self, cells.locate(self, layer, feature, output, deep))

    def evidence(self, layer: str, feature: str, deep: bool = False) -> Evidence:
        """The probe ladder, bootstrap intervals, controls, spectra and gating."""
        found = evidence.evidence_at(self, cells.locate(self, layer, feature, deep=deep))
        return traced(found, Origin(layer, feature))

    def complexity(self, layer: str, feature: str, deep: bool = False) -> Complexity:
        """How many ReLU units a probe needs."""
        found = evidence.complexity_at(self, cells.locate(self, layer, feature, deep=deep))
        return traced(found, Origin(layer, feature))

    def cross_validate(self, layer: str, feature: str) -> FoldScores:
        """Each probe's AUC on five folds."""
        scores = FoldScores(evidence.fold_scores(self, layer, feature))
        return traced(scores, Origin(layer, feature))

    def power(self, layer: str, feature: str) -> Power:
        """Which shapes the audit would have found here, had they been there."""
        tallies = Power(evidence.planted_found(self, layer, feature))
        return traced(tallies, Origin(layer, feature))

    def transfer(self, layer: str, feature: str, across: str) -> Transfer:
        """Fit a probe where the column `across` has one value, and test where it has another."""
        return evidence.transfer_across(self, layer, feature, across)

    def link(self, layer: str, feature: str) -> LinkReport:
        """The linking number of the feature's two classes."""
        found = evidence.link_at(self, cells.locate(self, layer, feature))
        return traced(found, Origin(layer, feature))

    @overload
    def geometry(self, layer: str, feature: str, without: Names = ()) -> Geometry: ...

    @overload
    def geometry(
        self, layer: str | None = None, feature: None = None, without: Names = ()
    ) -> Geometries: ...

    @overload
    def geometry(self, layer: None = None, *, feature: str, without: Names = ()) -> Geometries: ...

    def geometry(
        self, layer: str | None = None, feature: str | None = None, without: Names = ()
    ) -> Geometry | Geometries:
        """The shape of a column, or of a pair such as "lat,lon". The other columns' effects are
        taken out, or only those named in `without`; "nothing" fits the variable alone. With no
        `layer` or no `feature`, a tuple of the shapes at every layer, or of every variable."""
        nuisances = _listed(without)
        if layer is None or feature is None:
            shapes = every_geometry(self, layer, feature, nuisances)
            return Geometries(self._with_vectors(shape, nuisances) for shape in shapes)
        name = variable(self, feature).name
        shape = geometry_at(self, self.description.checked(layer), name, nuisances)
        return self._with_vectors(shape, nuisances)

    def _with_vectors(self, shape: Geometry, nuisances: tuple[str, ...]) -> Geometry:
        """A copy, since the stored shape must not refer to its study."""
        places_of = None
        if shape.curve is not None:
            places_of = value_axis_of(variable(self, shape.feature), shape).places_on_shape
        asked = shape.layer, shape.feature, nuisances
        origin = Origin(*asked, self, partial(mean_vectors, self, *asked))
        return traced(replace(shape, places_of=places_of), origin)

    def class_ring(self, layer: str, column: str) -> ClassRing:
        """Whether the class means of a many-class column lie on a ring, and in what order."""
        return traced(ring_of_classes(self, layer, column), Origin(layer, column))

    def compare(self, other: Study) -> Comparison:
        """Each cell that the two share, as `other` minus this one."""
        comparison = Comparison(evidence.differences(self, other))
        comparison.names = self.name, other.name
        return comparison

    def patch(
        self,
        layer: str,
        feature: str,
        kind: str | None = None,
        output: Output = None,
        tau: Sequence[float | str] | None = None,
        rows: Sequence[int] | None = None,
        text: str | None = None,
        deep: bool = False,
    ) -> TauSweep:
        """Sweep τ on held-out rows, on `rows`, or on `text`. For a feature, `kind` is `axis`,
        `raw`, `magnitude`, `angle` or `radius`; by default, whichever suits the shape. With `to` or
        `by`, τ is in the column's own units, and that is the default for any other column."""
        if text is None:
            patch_point(self, layer)
        ids = None if rows is None else tuple(np.ravel(rows).tolist())
        names = output_names(output)
        asked = Intervention(layer, feature, kind, rows=ids, text=text, deep=deep, guide=names)
        intervention = moves.resolved(self, asked)
        taus = None
        if tau is not None:
            taus = moves.tau_axis(self, intervention).chosen_stops(np.ravel(tau).tolist())
        return traced(patches.tau_sweep(self, intervention, names, taus), Origin(layer, feature))

    def steer(
        self,
        layer: str,
        feature: str,
        to: Any = None,
        by: Any = None,
        rows: Sequence[int] | None = None,
        text: str | None = None,
        path: str = "curve",
        frequencies: Sequence[float] | None = None,
        generate: int | None = None,
        without: Names = (),
    ) -> Steered:
        """Set a column `to` a value, or move it `by` a step, along its fitted shape: on held-out
        rows, on `rows`, or on `text`. `frequencies` confines it to some turns per loop, or to some
        periods of an open shape. `generate` continues the text by so many tokens. Where rows are
        read at a [[marked]] word, a text with no mark is read at the word that is a value."""
        ids = None if rows is None else tuple(self.rows.checked(rows).tolist())
        asked = Intervention(
            layer, feature, rows=ids, text=text, path=path, without=_listed(without)
        )
        asked = answers.steer_from(self, asked, to, by, frequencies)
        found = answers.steered(self, asked)
        if asked.text != text and (mark := MARK.search(asked.text or "")):
            found = replace(found, found_word=mark[1])
        if generate is None:
            return found
        return replace(found, continuation=[*answers.continuations(self, asked, generate)][-1])

    def steering(
        self,
        layer: str,
        *,
        to: Mapping[str, Any] | None = None,
        by: Mapping[str, Any] | None = None,
        at: Where | Mapping[str, Where] = None,
        own: Mapping[str, Any] | None = None,
        path: str = "curve",
        without: Names = (),
        **values: Any,
    ) -> AbstractContextManager[Any]:
        """Steer your own calls of the model, inside a `with` block that gives that model:

            with study.steering("block3", month="June"):
                model.generate(**inputs)

        Each keyword sets a variable to a value; `to` does so for any name, as a dict, and `by`
        maps variables to steps. `at` is the prompt's token to act on: an index that leaves out
        padding, a word, a list with one for each row, or a dict with one for each variable. By
        default it is where `steer` would act on the same text. Generated tokens are not steered.

        A steer starts from the value that the word spells, or else from the nearest on the shape.
        `own` gives a variable's true value instead, or a list with one for each row.
        """
        asked = Intervention(layer, "", path=path, without=_listed(without))
        return steering_calls(self, asked, {**(to or {}), **values}, by or {}, at, own or {})

    def shape_use(
        self,
        layer: str,
        feature: str,
        without: Names = (),
        metric: AnswerMetric | None = None,
    ) -> ShapeUse:
        """The share of a real change of value's effect that a steer recovers, beside controls.
        `metric(outputs, donors)` scores each row's outputs, given the row number of the real row
        that it should come to resemble; by default, the whole answer counts."""
        return shape_use_at(self, layer, feature, _listed(without), metric)

    def positions(self, feature: str, metric: AnswerMetric | None = None) -> PositionMap:
        """By layer and position: where a variable can be read, and how much of its real effect a
        steer there recovers. `metric` is as in `shape_use`."""
        return position_map(self, variable(self, feature).name, metric)

    def use(
        self, layer: str, feature: str, output: Output = None, deep: bool = False
    ) -> Use | ShapeUse:
        """Whether the model uses the feature at this layer, or it is merely decodable. For a column
        that is not probed as one feature, this is `shape_use`."""
        if feature not in self.features:
            if output is not None:
                raise InputError(f"The use of {feature} is judged by the model's whole answer.")
            return self.shape_use(layer, feature)
        cell_key = cells.locate(self, layer, feature, output, deep)
        return traced(patches.use_at(self, cell_key, output_names(output)), Origin(layer, feature))

    def circuit(
        self, layer: str, feature: str, output: Output = None, deep: bool = False
    ) -> Circuit | None:
        """The next layer's opposing units, if it reads the feature's axis that way."""
        cell_key = cells.locate(self, layer, feature, output, deep)
        found = patches.circuit_at(self, cell_key, output_names(output))
        return None if found is None else traced(found, Origin(layer, feature))

    def neighbours(self, layer: str, row: int | str, count: int = 20) -> Nearest:
        """The rows nearest to a row or a text in the full layer, and their distances."""
        return traced(Nearest(axes.nearest_to(self, layer, row, count)), Origin(layer))

    def inspect(self, layer: str, rows: int | str | Sequence[int]) -> Inspection:
        """One row or a new text, with its labels, outputs and neighbours; or for several rows,
        the labels and words that set them apart from the rest."""
        self.description.checked(layer)
        if isinstance(rows, str):
            return inspect_row(self, layer, with_mark(self, rows))
        ids = self.rows.checked(np.ravel(rows)).tolist()
        return inspect_group(self, ids) if len(ids) > 1 else inspect_row(self, layer, ids[0])

    def with_feature(self, name: str, rows: Sequence[int]) -> Study:
        """A study with one more feature, present on `rows`. Only that one is measured anew, unless
        it is so rare that the rows which probes use had to be sampled again."""
        study = Study(
            self.name, self.network, self.rows.with_feature(name, rows), None, self.device
        )
        study.bookmarks = self.bookmarks
        study.view = self.view
        study.inputs = self.inputs
        if study.rows.probed is self.rows.probed:
            study.store.measurements = self.store.apart_from_labels()
        return prepared(study)


def _listed(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def prepared(study: Study) -> Study:
    """With what a window reads at once worked out, so that its own thread need not."""
    _ = study.accuracies
    return study
