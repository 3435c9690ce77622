"""The inspect command."""

from argparse import Namespace

from foldviz.questions.inspection import group_sentence
from foldviz.ui.cli.analyses import opened
from foldviz.ui.cli.output import Answer, table


def inspect(arguments: Namespace) -> Answer:
    study = opened(arguments)
    inspection = study.inspect(arguments.layer, arguments.rows or arguments.sentence)
    if inspection.count > 1:
        lines = [group_sentence(inspection)]
        if inspection.traits:
            traits = ((trait.name, *trait.figures) for trait in inspection.traits)
            lines += table(["", "these", "the rest"], traits)
        return Answer(lines, inspection)
    lines = [inspection.text] if inspection.text else []
    for heading, values in (("label", inspection.labels), ("output", inspection.outputs)):
        if values:
            lines += table([heading, "value"], values.items())
    neighbours = ((near.row, f"{near.distance:.4g}", near.text) for near in inspection.neighbours)
    return Answer([*lines, *table(["neighbour", "distance", ""], neighbours)], inspection)
