"""The commands that measure something and print it."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.results import Audit, Cell
from foldviz.cli.output import Answer, table
from foldviz.cli.parser import options_from, second_options
from foldviz.errors import InputError, unknown
from foldviz.patching.edits import POINT
from foldviz.probes.verdicts import HIDDEN, PARTLY_HIDDEN, VERDICTS
from foldviz.progress import tracked
from foldviz.sources import open_source
from foldviz.study import Study
from foldviz.view import HELD_OUT, SELECTED, TYPED, Patch, View

_MOST_OUTPUTS_SHOWN = 8


def opened(arguments: Namespace) -> Study:
    """Tokens that are to be followed are pinned."""
    options = options_from(arguments)
    return open_source(
        replace(options, pin=(*options.pin, *(getattr(arguments, "output", None) or ())))
    )


def audit(arguments: Namespace) -> Answer:
    failing = {*arguments.fail_on, *[PARTLY_HIDDEN] * (HIDDEN in arguments.fail_on)}
    for verdict in failing - set(VERDICTS):
        raise unknown("verdict", verdict, VERDICTS)
    one_cell = arguments.layer is not None and arguments.feature is not None
    if (arguments.cv or arguments.power or arguments.output) and not one_cell:
        raise InputError("--cv, --power and --output need both --layer and --feature.")
    study = opened(arguments)
    if not study.features:
        raise InputError(
            " ".join(
                [
                    "There are no labels to probe; name a table of them with --data.",
                    *study.rows.notes,
                ]
            )
        )
    if one_cell:
        found = Audit(
            (study.diagnose(arguments.layer, arguments.feature, arguments.output).cell,),
            study.notes,
        )
        lines, extra = _evidence(study, found.cells[0], arguments)
    else:
        found, extra = study.audit(arguments.layer, arguments.feature, arguments.deep), {}
        lines = [sentences.summary(found), *_grid(found)]
        for cell in found.hidden:
            lines += [
                sentences.headline(cell),
                *(
                    f"  {line}"
                    for line in sentences.finding(
                        study.diagnose(cell.layer, cell.feature, deep=arguments.deep)
                    )
                ),
            ]
        lines += dict.fromkeys(
            f"{cell.feature}: {cell.note}"
            for cell in found.cells
            if cell.note and not cell.is_hidden
        )
    content = found.to_json() | {"accuracy": study.accuracies} | extra
    return Answer(
        [*lines, *(f"Note: {note}" for note in found.notes)],
        content,
        int(any(cell.verdict in failing for cell in found.cells)),
    )


def _grid(found: Audit) -> list[str]:
    cells = {(cell.feature, cell.layer): cell for cell in found.cells}
    features, layers = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))

    def text(cell: Cell) -> str:
        scores = (
            f"{cell.linear.value:.2f}/{cell.nonlinear.value:.2f} "
            if cell.linear and cell.nonlinear
            else ""
        )
        return scores + (
            ""
            if cell.verdict == "linear"
            else cell.verdict.upper()
            if cell.is_hidden
            else cell.verdict
        )

    return table(
        ["linear/non-linear", *layers],
        ([feature, *(text(cells[feature, layer]) for layer in layers)] for feature in features),
    )


def _evidence(study: Study, cell: Cell, arguments: Namespace) -> tuple[list[str], dict[str, Any]]:
    place = (cell.layer, cell.feature)
    diagnosis = study.diagnose(*place, arguments.output)
    lines, content = [sentences.headline(cell), *sentences.finding(diagnosis)], dict[str, Any]()
    if cell.linear is None or not cell.rank:
        return lines, content
    if study.is_runnable:
        content["use"] = study.use(*place, arguments.output and tuple(arguments.output))
        lines.append(sentences.use_sentence(content["use"]))
    evidence, complexity = study.evidence(*place), study.complexity(*place)
    content |= {
        "evidence": evidence,
        "complexity": complexity,
        "candidates": diagnosis.candidates,
        "side": diagnosis.side,
        "shares_plane_with": diagnosis.shares_plane_with,
    }
    lines += table(["probe", "held-out AUC [95% interval]"], evidence.ladder.items())
    lines += [*sentences.evidence_sentences(evidence), sentences.complexity_sentence(complexity)]
    spectra = {
        name: " ".join(f"{size:+.3g}" for size in one.eigenvalues[:5])
        for name, one in (("raw", evidence.raw), ("whitened", evidence.whitened))
        if one
    }
    lines += table(["covariance difference", "largest eigenvalues"], spectra.items())
    if diagnosis.candidates:
        lines += table(
            ["shape", "AUC", "ruled out because"],
            ((one.name, one.auc, one.ruled_out_by or "(chosen)") for one in diagnosis.candidates),
        )[1:]
    if (
        cell.shape
        and cell.shape.name == "fold"
        and study.is_runnable
        and (circuit := study.circuit(*place))
    ):
        content["circuit"] = circuit
        lines.append(sentences.circuit_sentence(circuit))
    if arguments.cv:
        content["folds"] = study.cross_validate(*place)
        lines += table(
            ["probe", *(f"fold {at}" for at in range(1, 6))],
            ([name, *aucs.tolist()] for name, aucs in content["folds"].items()),
        )
    if arguments.power:
        content["power"] = study.power(*place)
        lines.append(sentences.power_sentence(content["power"]))
    return lines, content


def patch(arguments: Namespace) -> Answer:
    study, place = opened(arguments), (arguments.layer, arguments.feature)
    output = arguments.output and tuple(arguments.output)
    if arguments.point:
        scope = TYPED if arguments.sentence else SELECTED if arguments.rows else HELD_OUT
        view = View(
            *place,
            patch=Patch(POINT, arguments.point, scope),
            selection=arguments.rows or (),
            text=arguments.sentence or "",
            output=output,
            deep=True,
        )
        patched = study.patched(view)
        means = {
            name: part.mean(0).tolist()
            for name, part in (("before", patched.before), ("after", patched.after))
        }
        return Answer(
            table(
                ["mean logit", *means], zip(study.description.outputs, *means.values(), strict=True)
            ),
            {"outputs": study.description.outputs} | means,
        )
    sweep = study.patch(
        *place, arguments.kind, output, arguments.tau, arguments.rows, arguments.sentence
    )
    use = study.use(*place, output)
    names = sorted(
        sweep.mean_logit,
        key=lambda name: (name not in (output or ()), -np.ptp(sweep.mean_logit[name])),
    )[:_MOST_OUTPUTS_SHOWN]
    steps = range(0, len(sweep.tau), 1 if arguments.tau else max(1, (len(sweep.tau) - 1) // 12))
    rows = (
        [
            float(sweep.tau[at]),
            f"{sweep.on_data[at]:.0%}",
            *(
                f"{sweep.mean_logit[name][at]:+.1f} ({sweep.positive_share[name][at]:.0%})"
                for name in names
            ),
        ]
        for at in steps
    )
    lines = [
        sentences.sweep_sentence(sweep),
        sentences.use_sentence(use),
        (
            f"τ: {sweep.unit}. Each output shows its mean logit, and the share of rows on which "
            "it is on."
        ),
    ]
    return Answer(
        lines + table(["τ", "on data", *names], rows),
        vars(sweep) | {"followed": sweep.followed.name, "use": use},
    )


def link(arguments: Namespace) -> Answer:
    found = opened(arguments).link(arguments.layer, arguments.feature)
    content = {
        "linking_number": found.linking_number,
        "reason": found.reason,
        "by_bins": found.linking.by_bins,
        "by_resample": found.linking.by_resample,
        "measured_on": found.measured_on,
        "linear_auc": found.linear and found.linear.value,
    }
    return Answer([sentences.link_sentence(found)], content)


def cycle(arguments: Namespace) -> Answer:
    study = opened(arguments)
    columns = [arguments.column] if arguments.column else study.rows.many_class_columns
    if not columns:
        raise InputError("No column has five classes or more; name one with --column.")
    layers = [arguments.layer] if arguments.layer else study.layers
    rings = [
        (layer, column, study.class_ring(layer, column))
        for layer in tracked(layers, "Looking for rings")
        for column in columns
    ]
    content = [
        {"layer": layer, "column": column}
        | {
            name: getattr(ring, name)
            for name in ("is_ring", "order", "reason", "probability", "plane_share")
        }
        for layer, column, ring in rings
    ]
    return Answer(
        [
            f"{layer}: {sentences.class_ring_sentence(column, ring)}"
            for layer, column, ring in sorted(rings, key=lambda one: columns.index(one[1]))
        ],
        {"rings": content},
    )


def compare(arguments: Namespace) -> Answer:
    first, second = opened(arguments), open_source(second_options(arguments))
    found = first.compare(second)
    rows = (
        (
            one.first.layer,
            one.first.feature,
            one.first.verdict,
            one.second.verdict,
            one.linear,
            one.nonlinear,
        )
        for one in found
    )
    header = ["layer", "feature", first.name, second.name, "linear change", "non-linear change"]
    return Answer(
        [f"{second.name} minus {first.name}, with paired 95% intervals.", *table(header, rows)],
        {"cells": found},
    )
