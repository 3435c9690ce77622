"""The commands that measure something and print it."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.notes import readable_notes
from foldviz.audit.transfer import transfer_sentence
from foldviz.core.errors import InputError, MissingModel
from foldviz.core.intervention import POINT, TO
from foldviz.core.progress import tracked
from foldviz.core.values import named_fields
from foldviz.find.manifolds.result import most_striking
from foldviz.find.manifolds.sentences import geometry_headline, remark
from foldviz.intervene.answers import Likely
from foldviz.intervene.shape_use import ShapeUse
from foldviz.intervene.shape_use_sentence import shape_use_sentence
from foldviz.questions.geometry import every_geometry, geometry_finding
from foldviz.questions.marking import with_mark
from foldviz.questions.views import patched_outputs
from foldviz.sources import open_source
from foldviz.study import Study
from foldviz.ui.cli.options import options_from, second_options
from foldviz.ui.cli.output import Answer, table
from foldviz.view import HELD_OUT, SELECTED, TYPED, Patch, View

_MOST_OUTPUTS_SHOWN = 8  # columns of a sweep's table; more would make its lines wrap
_TAU_INTERVALS = 12  # a default sweep is thinned to about this many steps, to fit on a screen


def opened(arguments: Namespace) -> Study:
    """Open the command's source. Tokens named by --output are pinned among its outputs."""
    return open_source(options_from(arguments), getattr(arguments, "output", None) or ())


def patch(arguments: Namespace) -> Answer:
    if arguments.point and (arguments.tau or arguments.kind):
        raise InputError("--point sets one point, so leave out --tau and --kind.")
    study = opened(arguments)
    place = (arguments.layer, arguments.feature)
    output = arguments.output and tuple(arguments.output)
    scope = TYPED if arguments.sentence else SELECTED if arguments.rows else HELD_OUT
    view = View(
        *place,
        patch=Patch(scope=scope),
        selection=arguments.rows or (),
        text=with_mark(study, arguments.sentence, arguments.feature) if arguments.sentence else "",
        output=output,
    )
    if study.rows.variable(arguments.feature).name not in study.features:
        view = view.with_patch(kind=TO)
    if arguments.point:
        patched = patched_outputs(study, replace(view, patch=Patch(POINT, arguments.point, scope)))
        means = {
            name: part.mean(0).tolist()
            for name, part in (("before", patched.before), ("after", patched.after))
        }
        logits = zip(study.description.outputs, *means.values(), strict=True)
        return Answer(
            likeliest_table(patched.likeliest) or table(["mean logit", *means], logits),
            {"outputs": study.description.outputs, "likeliest": patched.likeliest} | means,
        )
    sweep = study.patch(
        *place, arguments.kind, output, arguments.tau, arguments.rows, arguments.sentence
    )
    use = study.use(*place, output if view.patch.kind is None else None)
    # The followed outputs come first, and then those that the sweep moves most.
    names = sorted(
        sweep.mean_logit,
        key=lambda name: (name not in (output or ()), -np.ptp(sweep.mean_logit[name])),
    )[:_MOST_OUTPUTS_SHOWN]
    stride = 1 if arguments.tau else max(1, (len(sweep.tau) - 1) // _TAU_INTERVALS)
    steps = range(0, len(sweep.tau), stride)
    rows = (
        [
            float(sweep.tau[at]),
            f"{sweep.on_data[at]:.0%}",
            *(
                f"{sweep.mean_logit[name][at]:+z.1f} ({sweep.positive_share[name][at]:.0%})"
                for name in names
            ),
        ]
        for at in steps
    )
    lines = [
        sentences.sweep_sentence(sweep),
        shape_use_sentence(use) if isinstance(use, ShapeUse) else sentences.use_sentence(use),
        (
            f"τ: {sweep.unit}. Each output shows its mean logit, and the share of rows on which "
            "it is on."
        ),
    ]
    shown = table(["τ", "on data", *names], rows)
    content = dict[str, object](followed=sweep.followed.name, use=use)
    try:
        has_likeliest = bool(patched_outputs(study, view).likeliest)
    except MissingModel as error:
        has_likeliest = False
        lines.append(f"Only the saved outputs are shown, not the likeliest answers. {error}")
    if has_likeliest:  # a few fixed outputs would hide the real answer
        views = (
            replace(view, patch=Patch(sweep.kind, (float(sweep.tau[at]),), scope)) for at in steps
        )
        by_setting = [patched_outputs(study, setting).likeliest for setting in (view, *views)]
        content["likeliest"] = by_setting
        settings = ["off", *(float(sweep.tau[at]) for at in steps)]
        said = (
            ", ".join(f"{answer.name!r} {answer.after:.0%}" for answer in answers[:5])
            for answers in by_setting
        )
        likely = table(["τ", "likeliest answers"], zip(settings, said, strict=True))
        if output:
            shown += likely
        else:
            lines[-1] = f"τ: {sweep.unit}."
            shown = likely
    if arguments.sentence and view.text != arguments.sentence:
        lines.insert(0, f"The sentence is read at the word in brackets: {view.text}")
    return Answer(lines + shown, named_fields(sweep) | content)


def likeliest_table(listed: tuple[Likely, ...]) -> list[str]:
    rows = [[repr(answer.name), f"{answer.before:.1%}", f"{answer.after:.1%}"] for answer in listed]
    return table(["probability of", "before", "after"], rows) if rows else []


def link(arguments: Namespace) -> Answer:
    result = opened(arguments).link(arguments.layer, arguments.feature)
    content = {
        "linking_number": result.linking_number,
        "reason": result.reason,
        "by_bins": result.linking.by_bins,
        "by_resample": result.linking.by_resample,
        "measured_on": result.measured_on,
        "linear_auc": result.linear and result.linear.value,
    }
    return Answer([sentences.link_sentence(result)], content)


def transfer(arguments: Namespace) -> Answer:
    result = opened(arguments).transfer(arguments.layer, arguments.feature, arguments.across)
    rows = (
        (*pair, interval, f"{result.angle[pair]:z.0f}°")
        for pair, interval in result.intervals.items()
    )
    header = ["fitted on", "tested on", f"held-out {result.metric.name} [95% interval]", "angle"]
    notes = (f"Note: {note}" for note in result.notes)
    return Answer([transfer_sentence(result), *table(header, rows), *notes], result)


def geometry(arguments: Namespace) -> Answer:
    study = opened(arguments)
    nuisances = tuple(arguments.without)
    shapes = every_geometry(study, arguments.layer or None, arguments.feature or None, nuisances)
    best = most_striking(shapes) or shapes[0]
    rows = (
        [shape.feature, shape.layer, shape.kind, shape.dimensions or None, shape.share or None]
        + [None if shape.hidden else f"{shape.p:.2g}", remark(shape)]
        for shape in shapes
    )
    header = ["variable", "layer", "kind", "dimensions", "share", "p", "what stands out"]
    said = [geometry_headline(best), *geometry_finding(study, best, nuisances)]
    return Answer(
        [*said, *table(header, rows), *(f"Note: {note}" for note in readable_notes(study.notes))],
        {"geometry": [shape.to_json() for shape in shapes], "notes": study.notes},
    )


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
            for layer, column, ring in sorted(rings, key=lambda entry: columns.index(entry[1]))
        ],
        {"rings": content},
    )


def compare(arguments: Namespace) -> Answer:
    first = opened(arguments)
    second = open_source(second_options(arguments))
    cells = first.compare(second)
    rows = (
        (
            cell.first.layer,
            cell.first.feature,
            cell.first.verdict,
            cell.second.verdict,
            cell.linear,
            cell.nonlinear,
        )
        for cell in cells
    )
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    if missing := len(first.layers) * len(first.features) - len(cells):
        notes.append(f"Cells left out, with too few rows or in one model only: {missing:,}.")
    header = ["layer", "feature", first.name, second.name, "linear change", "non-linear change"]
    return Answer(
        [
            f"{second.name} minus {first.name}, with paired 95% intervals.",
            *table(header, rows),
            *(f"Note: {note}" for note in notes),
        ],
        {"cells": cells, "notes": notes},
    )
