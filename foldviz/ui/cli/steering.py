"""The commands that steer."""

from argparse import Namespace

from foldviz.intervene.positions import positions_sentence
from foldviz.intervene.shape_use import ShapeUse
from foldviz.intervene.shape_use_sentence import shape_use_sentence
from foldviz.intervene.steered import steered_sentence
from foldviz.ui.cli.analyses import likeliest_table, opened
from foldviz.ui.cli.output import Answer, table

_MOST_ROWS_SHOWN = 12  # examples enough to judge a steer by; --json has every row


def steer(arguments: Namespace) -> Answer:
    study = opened(arguments)
    place = (arguments.layer, arguments.feature)
    names = ("to", "by", "rows", "path", "frequencies", "generate", "without")
    settings = {name: getattr(arguments, name) for name in names}
    steered = study.steer(*place, text=arguments.sentence, **settings)
    lines = [steered_sentence(steered)]
    if steered.found_word is not None:
        lines.insert(0, f"The sentence is read and steered at the word {steered.found_word!r}.")
    content = steered.to_json()
    if not steered.compete:
        moved = (
            (output.name, f"{output.before:z.4g}", f"{output.after:z.4g}")
            for output in steered.likeliest
        )
        lines += table(["output", "before", "after"], moved)
    elif len(steered.rows) == 1 or arguments.to is not None:
        lines += likeliest_table(steered.likeliest)
    if len(steered.rows) > 1 and steered.compete:
        rows = zip(
            steered.rows.tolist(),
            steered.own,
            steered.target,
            steered.top_before,
            steered.top,
            strict=True,
        )
        lines += table(
            ["row", "from", "to", "answer before", "after"], list(rows)[:_MOST_ROWS_SHOWN]
        )
    if steered.continuation:
        lines += [
            f"Unsteered: {steered.continuation[0]!r}",
            f"Steered:   {steered.continuation[1]!r}",
            f"Changed:   {_changes_listed(steered.changed_words)}",
        ]
    if arguments.sentence is None:
        use = content["use"] = study.shape_use(*place, arguments.without)
        lines.insert(len(lines) if use.shares else 0, shape_use_sentence(use))
        lines += _use_table(use)
    return Answer(lines, content)


def _changes_listed(changed_words: tuple[tuple[str, str], ...]) -> str:
    return "; ".join(f"{old!r} to {new!r}" for old, new in changed_words) or "nothing"


def _use_table(use: ShapeUse) -> list[str]:
    columns = {"share of the real effect": use.effects, "answers as a real row": use.rates}
    measured = {heading: shares for heading, shares in columns.items() if shares}
    rows = ((way, *(shares[way] for shares in measured.values())) for way in use.shares)
    return table(["moved along", *measured], rows) if measured else []


def positions(arguments: Namespace) -> Answer:
    result = opened(arguments).positions(arguments.feature)
    lines = [positions_sentence(result)]
    maps = {"Held-out R²": result.read}
    if result.steered:
        measure, steered, random = result.steering
        maps[f"{measure.capitalize()}, in {result.steered} rows"] = steered
        maps["The same, by a random change"] = random
    for title, shares in maps.items():
        rows = (
            (layer, *by_position)
            for layer, by_position in zip(result.layers, shares.tolist(), strict=True)
        )
        lines += table([title, *result.positions], rows)
    return Answer(lines, result)
