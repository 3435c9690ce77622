"""The commands that steer."""

from argparse import Namespace

from foldviz.intervene.positions import positions_sentence
from foldviz.intervene.shape_use import UNFOLLOWED, shape_use_sentence
from foldviz.intervene.steered import steered_sentence
from foldviz.ui.cli.analyses import likeliest_table, opened
from foldviz.ui.cli.output import Answer, table

_MOST_ROWS_SHOWN = 12


def steer(arguments: Namespace) -> Answer:
    study, place = opened(arguments), (arguments.layer, arguments.feature)
    names = ("to", "by", "rows", "path", "frequencies", "generate", "without")
    found = study.steer(
        *place, text=arguments.sentence, **{one: getattr(arguments, one) for one in names}
    )
    lines, content = [steered_sentence(found)], found.to_json()
    if not found.compete:
        moved = ((one.name, f"{one.before:z.4g}", f"{one.after:z.4g}") for one in found.likeliest)
        lines += table(["output", "before", "after"], moved)
    elif len(found.rows) == 1 or arguments.to is not None:
        lines += likeliest_table(found.likeliest)
    if len(found.rows) > 1 and found.compete:
        rows = zip(
            found.rows.tolist(), found.own, found.target, found.top_before, found.top, strict=True
        )
        lines += table(
            ["row", "from", "to", "answer before", "after"], list(rows)[:_MOST_ROWS_SHOWN]
        )
    if found.continuation:
        lines += [f"Unsteered: {found.continuation[0]!r}", f"Steered:   {found.continuation[1]!r}"]
    if arguments.sentence is None:
        use = content["use"] = study.shape_use(*place, arguments.without)
        lines.insert(0 if use.verdict == UNFOLLOWED else len(lines), shape_use_sentence(use))
        lines += table(["moved along", "answers as a real row"], use.rates.items()) * bool(
            use.rates
        )
    return Answer(lines, content)


def positions(arguments: Namespace) -> Answer:
    found = opened(arguments).positions(arguments.feature)
    lines = [positions_sentence(found)]
    maps = {
        "Held-out R²": found.read,
        f"Share of {found.steered} answers changed": found.changed,
        "The same, by a random change": found.random,
    }
    for title, shares in list(maps.items())[: 3 if found.steered else 1]:
        rows = ((layer, *own) for layer, own in zip(found.layers, shares.tolist(), strict=True))
        lines += table([title, *found.positions], rows)
    return Answer(lines, found)
