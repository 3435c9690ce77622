"""The commands that measure something and print it."""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from foldviz.audit import sentences
from foldviz.audit.transfer import transfer_sentence
from foldviz.core.errors import InputError, MissingModel
from foldviz.core.intervention import POINT, TO
from foldviz.core.progress import tracked
from foldviz.find.manifolds.result import most_striking
from foldviz.find.manifolds.sentences import geometry_headline, standing_out
from foldviz.intervene.answers import Likely
from foldviz.intervene.shape_use import ShapeUse, shape_use_sentence
from foldviz.questions.geometry import geometries, geometry_finding, shaped_variables
from foldviz.questions.views import patched_outputs
from foldviz.sources import open_source
from foldviz.study import Study
from foldviz.ui.cli.options import options_from, second_options
from foldviz.ui.cli.output import Answer, table
from foldviz.view import HELD_OUT, SELECTED, TYPED, Patch, View

_MOST_OUTPUTS_SHOWN = 8


def opened(arguments: Namespace) -> Study:
    """Tokens that are to be followed are pinned."""
    return open_source(options_from(arguments), getattr(arguments, "output", None) or ())


def patch(arguments: Namespace) -> Answer:
    study, place = opened(arguments), (arguments.layer, arguments.feature)
    output = arguments.output and tuple(arguments.output)
    scope = TYPED if arguments.sentence else SELECTED if arguments.rows else HELD_OUT
    view = View(
        *place,
        patch=Patch(scope=scope),
        selection=arguments.rows or (),
        text=arguments.sentence or "",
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
    shown, content = (
        table(["τ", "on data", *names], rows),
        dict[str, object](followed=sweep.followed.name, use=use),
    )
    try:
        has_likeliest = bool(patched_outputs(study, view).likeliest)
    except MissingModel as error:
        has_likeliest = False
        lines.append(f"Only the saved outputs are shown, not the likeliest answers. {error}")
    if has_likeliest:  # a few fixed outputs would hide the real answer
        views = (
            replace(view, patch=Patch(sweep.kind, (float(sweep.tau[at]),), scope)) for at in steps
        )
        content["likeliest"] = listed = [
            patched_outputs(study, one).likeliest for one in (view, *views)
        ]
        settings = ["off", *(float(sweep.tau[at]) for at in steps)]
        said = (", ".join(f"{one.name!r} {one.after:.0%}" for one in some[:5]) for some in listed)
        likely = table(["τ", "likeliest answers"], zip(settings, said, strict=True))
        lines, shown = (
            (lines, shown + likely) if output else ([*lines[:-1], f"τ: {sweep.unit}."], likely)
        )
    return Answer(lines + shown, vars(sweep) | content)


def likeliest_table(listed: tuple[Likely, ...]) -> list[str]:
    rows = [[repr(one.name), f"{one.before:.1%}", f"{one.after:.1%}"] for one in listed]
    return table(["probability of", "before", "after"], rows) if rows else []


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


def transfer(arguments: Namespace) -> Answer:
    found = opened(arguments).transfer(arguments.layer, arguments.feature, arguments.across)
    rows = ((*pair, one, f"{found.angle[pair]:z.0f}°") for pair, one in found.intervals.items())
    header = ["fitted on", "tested on", f"held-out {found.metric.name} [95% interval]", "angle"]
    notes = (f"Note: {note}" for note in found.notes)
    return Answer([transfer_sentence(found), *table(header, rows), *notes], found)


def geometry(arguments: Namespace) -> Answer:
    study, nuisances = opened(arguments), tuple(arguments.without)
    layers = [study.description.checked(arguments.layer)] if arguments.layer else study.layers
    names = [one for one in shaped_variables(study) if one not in nuisances]
    if arguments.feature:
        names = [study.rows.variable(arguments.feature).name]
    if not names:
        advice = "No column has five ordered or probed values; name one with --feature."
        raise InputError(" ".join([advice, *study.rows.notes]))
    found = sorted(
        geometries(study, layers, names, nuisances), key=lambda one: names.index(one.feature)
    )
    best = most_striking(found) or found[0]
    rows = (
        [one.feature, one.layer, one.kind, one.dimensions or None, one.share or None]
        + [f"{one.p:.2g}", standing_out(one)]
        for one in found
    )
    header = ["variable", "layer", "kind", "dimensions", "share", "p", "what stands out"]
    said = [geometry_headline(best), *geometry_finding(study, best, nuisances)]
    return Answer(
        [*said, *table(header, rows), *(f"Note: {note}" for note in study.notes)],
        {"geometry": [one.to_json() for one in found], "notes": study.notes},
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
    notes = list(dict.fromkeys([*first.notes, *second.notes]))
    if missing := len(first.layers) * len(first.features) - len(found):
        notes.append(f"Cells left out, with too few rows or in one model only: {missing:,}.")
    header = ["layer", "feature", first.name, second.name, "linear change", "non-linear change"]
    return Answer(
        [
            f"{second.name} minus {first.name}, with paired 95% intervals.",
            *table(header, rows),
            *(f"Note: {one}" for one in notes),
        ],
        {"cells": found, "notes": notes},
    )
