"""Each result's sentences, table and picture. They come from the result alone, so nothing is
measured. A new kind of result is one case in `display_of`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.evidence import Evidence
from foldviz.audit.links import LinkReport
from foldviz.audit.notes import readable_notes
from foldviz.audit.results import Audit, Cell, Diagnosis
from foldviz.audit.transfer import Transfer
from foldviz.core.results import Origin
from foldviz.core.values import named_fields
from foldviz.figures import (
    audit_charts,
    evidence_charts,
    lab_charts,
    patch_charts,
    shape_charts,
    steering_charts,
)
from foldviz.figures.canvas import Chart
from foldviz.figures.position_chart import chart_of_positions
from foldviz.figures.tables import distinct_columns
from foldviz.figures.transfer_chart import chart_of_transfer
from foldviz.find.manifolds.result import Geometry, most_striking
from foldviz.find.manifolds.ring import ClassRing
from foldviz.find.manifolds.sentences import geometry_details, geometry_headline, remark
from foldviz.intervene.circuit import Circuit
from foldviz.intervene.positions import PositionMap
from foldviz.intervene.shape_use import ShapeUse
from foldviz.intervene.shape_use_sentence import shape_use_sentence
from foldviz.intervene.steered import Steered, steered_sentence
from foldviz.intervene.sweep import TauSweep
from foldviz.intervene.use import Use
from foldviz.lab.sweeps import SweepResult
from foldviz.lab.zoo import Zoo
from foldviz.numerics.probes.complexity import Complexity
from foldviz.questions.inspection import Inspection, group_sentence
from foldviz.questions.introduction import introduction
from foldviz.questions.tabular import Accuracies, Comparison, FoldScores, Geometries, Nearest, Power
from foldviz.study import Study

type Table = Mapping[str, Any]


@dataclass(frozen=True)
class Display:
    """`table` holds equal-length columns. A notebook shows the `chart` if there is one, and
    otherwise the table, or the `excerpt` where that says more in a few rows."""

    sentences: Sequence[str]
    table: Table
    chart: Chart | None = None
    excerpt: Table | None = None


def display_of(result: object) -> Display:
    origin = getattr(result, "origin", Origin())
    place = origin.layer, origin.feature
    match result:
        case Study():
            return _study(result)
        case Audit(cells=()):
            return Display(["There are no labels to probe."], audit_charts.cell_table(()))
        case Audit():
            return _charted(audit_charts.chart_of_cells(result.cells), result.notes)
        case Cell():
            return Display([sentences.headline(result)], audit_charts.cell_table([result]))
        case Diagnosis():
            return _diagnosis(result)
        case Evidence():
            return _charted(evidence_charts.chart_of_ladder(result, *place))
        case Complexity():
            return _charted(evidence_charts.chart_of_complexity(result, *place))
        case FoldScores():
            return _charted(evidence_charts.chart_of_folds(result, *place))
        case Power():
            return _charted(shape_charts.chart_of_power(result, origin.layer))
        case Transfer():
            return _charted(chart_of_transfer(result), result.notes)
        case LinkReport(shuffled=None):
            no_trials = {"check": (), "trial": (), "linking_number": ()}
            return Display([sentences.link_sentence(result)], no_trials)
        case LinkReport():
            return _charted(shape_charts.chart_of_link(result, *place))
        case Geometry():
            return _geometry(result)
        case Geometries():
            return _geometries(result)
        case ClassRing():
            return _ring(result)
        case Comparison():
            return _comparison(result)
        case TauSweep():
            return _charted(patch_charts.chart_of_sweep(result, *place))
        case Steered():
            return _steered(result)
        case ShapeUse() if result.shares:
            return _charted(steering_charts.chart_of_shape_use(result))
        case ShapeUse():
            no_shares = dict.fromkeys(("moved along", "value", "low", "high"), ())
            return Display([shape_use_sentence(result)], no_shares)
        case PositionMap():
            return _charted(chart_of_positions(result))
        case Use():
            return _use(result)
        case Circuit():
            return _charted(patch_charts.chart_of_circuit(result, origin.feature))
        case Nearest((rows, distances)):
            said = f"The nearest rows at {origin.layer}."
            return Display([said], {"row": rows, "distance": distances})
        case Inspection():
            return _inspection(result)
        case Accuracies():
            table = {"feature": list(result), "accuracy": list(result.values())}
            return Display(["The model's own accuracy on held-out rows."], table)
        case Zoo():
            return _charted(lab_charts.zoo_chart(result))
        case SweepResult():
            return _charted(lab_charts.sweep_chart(result))
    raise TypeError(f"A {type(result).__name__} has no display.")


def _charted(chart: Chart, notes: Sequence[str] = ()) -> Display:
    return Display([chart.sentence, *_noted(notes)], chart.table, chart)


def _noted(notes: Sequence[str]) -> list[str]:
    return [f"Note: {note}" for note in readable_notes(tuple(notes))]


def _columns(records: Iterable[object], *names: str) -> dict[str, list[Any]]:
    listed = list(records)
    return {name: [getattr(record, name) for record in listed] for name in names}


def _study(study: Study) -> Display:
    said = [
        f"{study.name}: {study.description.summary}; {len(study.rows):,} rows.",
        introduction(study).without_a_picture,
        f"Layers: {', '.join(study.layers)}.",
        f"Columns: {', '.join(study.rows.columns) or 'none'}.",
    ]
    return Display([*said, *_noted(study.notes)], {})


def _diagnosis(diagnosis: Diagnosis) -> Display:
    said = [sentences.headline(diagnosis.cell), *sentences.finding(diagnosis)]
    chart = shape_charts.chart_of_candidates(diagnosis)
    return Display(said, chart.table, chart if diagnosis.candidates else None)


def _geometry(shape: Geometry) -> Display:
    """Each value's mean, on the axes of the shape's picture."""
    axes = zip(shape.frame.names, shape.points.T, strict=True)
    table = distinct_columns([(shape.feature, shape.names), *axes])
    return Display([geometry_headline(shape), " ".join(geometry_details(shape))], table)


def _geometries(shapes: Geometries) -> Display:
    best = most_striking(list(shapes)) or shapes[0]
    table = _columns(shapes, "feature", "layer", "kind", "dimensions", "share", "unseen")
    table["p"] = [np.nan if shape.hidden else shape.p for shape in shapes]
    table["what stands out"] = [remark(shape) for shape in shapes]
    return Display([geometry_headline(best)], table)


def _ring(ring: ClassRing) -> Display:
    layer, column = ring.origin.layer, ring.origin.feature
    if ring.means.shape[1] < 2:  # as for two classes, whose means span no plane
        return Display([sentences.class_ring_sentence(column, ring)], {"class": ring.order})
    return _charted(shape_charts.chart_of_ring(ring, layer, column))


def _comparison(comparison: Comparison) -> Display:
    chart = audit_charts.chart_of_differences(comparison, *comparison.names)
    return Display([chart.sentence], chart.table, chart if comparison else None)


def _steered(steered: Steered) -> Display:
    said = [steered_sentence(steered)]
    if steered.continuation:
        plain, moved = steered.continuation
        said += [f"Unsteered: {plain!r}", f"Steered: {moved!r}"]
    table: dict[str, Any] = {"row": steered.rows}
    table |= {name: getattr(steered, name) for name in ("own", "target", "top_before", "top")}
    # Answers are quoted, since a token may be a space or a line break.
    if len(steered.rows) == 1 or not steered.compete:
        answers = {"answer": [repr(answer.name) for answer in steered.likeliest]}
        excerpt = answers | _columns(steered.likeliest, "before", "after")
    else:
        excerpt = table | {name: list(map(repr, table[name])) for name in ("top_before", "top")}
    return Display(said, table, excerpt=excerpt)


def _use(use: Use) -> Display:
    table = _columns([use], *named_fields(use))
    excerpt = _columns([use], "verdict", "output", "effect", "random_effect", "flipped_share")
    return Display([sentences.use_sentence(use)], table, excerpt=excerpt)


def _inspection(inspection: Inspection) -> Display:
    if inspection.count > 1:
        traits = _columns(inspection.traits, "name", "inside", "outside", "gap", "is_median")
        return Display([group_sentence(inspection)], traits)
    labels = ", ".join(f"{name}: {label}" for name, label in inspection.labels.items())
    outputs = ", ".join(f"{name!r}: {size:z.2f}" for name, size in inspection.outputs.items())
    said = [inspection.text, labels and f"Labels. {labels}", outputs and f"Outputs. {outputs}"]
    neighbours = _columns(inspection.neighbours, "row", "distance", "text")
    return Display([*said, "Its nearest rows:"], neighbours)
