"""One patch, as the slider makes it."""

from dataclasses import dataclass

from foldviz.core.values import Array
from foldviz.intervene.answers import Likely, likeliest
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.row_answers import RowAnswer, row_answers


@dataclass(frozen=True)
class Patched:
    """`before` and `after` are (rows, outputs). A language model, or one of many classes, also
    gives its `likeliest` answers, and some `by_row` if each row has its own."""

    rows: Array
    before: Array
    after: Array
    likeliest: tuple[Likely, ...] = ()
    by_row: tuple[RowAnswer, ...] = ()


def patched(point: PatchPoint, rows: Array, before: Array, after: Array) -> Patched:
    """From the whole logits on both sides."""
    network = point.network
    is_many = network.description.exclusive and before.shape[1] > 2
    listed = likeliest(network, before, after) if is_many else ()
    by_row = row_answers(network, rows, before, after, listed[0].after) if listed else ()
    return Patched(rows, network.tracked(before), network.tracked(after), listed, by_row)
