"""The commands of the lab."""

from argparse import Namespace
from dataclasses import fields
from pathlib import Path

from foldviz.core.errors import InputError
from foldviz.core.inputs import sparing_inputs
from foldviz.figures.export import STILL, check_format, export_chart
from foldviz.figures.lab_charts import sweep_chart, zoo_chart
from foldviz.figures.page import Page
from foldviz.lab.adder import ADDER, train_adder
from foldviz.lab.recipes import find_recipe
from foldviz.lab.sweeps import PROBES, SweepPlan, run_sweep
from foldviz.lab.training import train_model
from foldviz.lab.zoo import measure_zoo
from foldviz.ui.cli.options import data_options
from foldviz.ui.cli.output import Answer, table

_MEASURES = ("accuracy", *PROBES)


def train(arguments: Namespace) -> Answer:
    changes = {
        name: getattr(arguments, name)
        for name in ("layer", "steps", "width", "weight_decay", "rate")
    }
    if arguments.recipe == ADDER:
        return _train_adder(arguments, [*changes.values(), arguments.turns, arguments.feature])
    recipe = find_recipe(arguments.recipe, arguments.turns, arguments.feature, **changes)
    card = train_model(
        recipe, data_options(arguments), arguments.seed, arguments.out, arguments.overwrite
    )
    rows = (
        [
            name,
            *(scores[key] for key in (*_MEASURES, "verdict")),
            scores["shape"] and scores["shape"]["name"],
        ]
        for name, scores in card["scores"].items()
    )
    said = (
        f"Wrote {arguments.out}. Its lowest accuracy on held-out rows is "
        f"{min(card['accuracy'].values()):z.3f}."
    )
    return Answer(
        [said, *table([f"at {recipe.layer}", *_MEASURES, "verdict", "shape"], rows)], card
    )


def _train_adder(arguments: Namespace, changes: list[object]) -> Answer:
    data_options(arguments).refuse_all_but((), "the adder")
    if any(change is not None for change in changes):
        raise InputError("The adder takes only --out, --seed and --overwrite.")
    card = train_adder(arguments.seed, arguments.out, arguments.overwrite)
    said = f"Wrote {arguments.out}. Its accuracy on unseen sums is {card['accuracy']['sum']:z.3f}."
    return Answer([said], card)


def sweep(arguments: Namespace) -> Answer:
    given = {option.name: getattr(arguments, option.name) for option in fields(SweepPlan)}
    out = arguments.out or Path(f"foldviz-{arguments.kind}")
    plan = SweepPlan(**{name: part for name, part in given.items() if part is not None})
    picture = out / f"{arguments.kind}.png"
    with sparing_inputs(picture):
        result = run_sweep(plan, data_options(arguments), out)
    export_chart(sweep_chart(result), picture, Page())
    rows = (
        [Path(run.folder).name, *((run.scores or {}).get(key) for key in _MEASURES), run.outcome]
        for run in result.runs
    )
    return Answer(
        [
            result.conclusion,
            *table(["run", *_MEASURES, "outcome"], rows),
            f"The runs and {arguments.kind}.png are in {out}.",
        ],
        result.to_json(),
    )


def zoo(arguments: Namespace) -> Answer:
    if arguments.out:
        check_format(arguments.out, STILL)
    models = [data_options(arguments, source) for source in arguments.sources]
    with sparing_inputs(arguments.out):
        exhibits = measure_zoo(models, arguments.layer, arguments.feature)
    chart = zoo_chart(exhibits)
    notice = export_chart(chart, arguments.out, Page()) if arguments.out else None
    rows = (
        [
            exhibit.name,
            *(exhibit.scores[key] for key in _MEASURES),
            exhibit.complexity.fewest_units,
            exhibit.pressure,
        ]
        for exhibit in exhibits
    )
    return Answer(
        [chart.sentence, *table(["model", *_MEASURES, "units", "pressure"], rows)],
        {"models": exhibits},
        warning=notice,
    )
