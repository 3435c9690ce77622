"""The inspect command."""

from argparse import Namespace

from foldviz.questions.inspection import group_sentence
from foldviz.ui.cli.analyses import opened
from foldviz.ui.cli.output import Answer, table


def inspect(arguments: Namespace) -> Answer:
    found = opened(arguments).inspect(arguments.layer, arguments.rows or arguments.sentence)
    if found.count > 1:
        traits = table(
            ["", "these", "the rest"], ((one.name, *one.figures) for one in found.traits)
        )
        return Answer([group_sentence(found), *traits * bool(found.traits)], found)
    lines = [found.text] * bool(found.text)
    for heading, part in ((["label", "value"], found.labels), (["output", "value"], found.outputs)):
        lines += table(heading, part.items()) if part else []
    near = ((one.row, f"{one.distance:.4g}", one.text) for one in found.neighbours)
    return Answer([*lines, *table(["neighbour", "distance", ""], near)], found)
