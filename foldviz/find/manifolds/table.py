"""One error rate for a whole table of layers and variables."""

from collections.abc import Iterable
from dataclasses import replace

from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import BY_CHANCE
from foldviz.find.manifolds.order import order_probability, significance
from foldviz.find.manifolds.result import Geometry


def within_table(
    found: Geometry, layers: int, variables: int, at_each_layer: Iterable[Geometry]
) -> Geometry:
    """Each variable gets an equal part of the rate, so the best of many cells is no surer for it.

    An order that is too faint for an equal part of that may still pass, since layers are alike:
    then it must beat the best of the same shuffles `at_each_layer`, which is read only then.
    """
    cells = layers * variables
    without_order = names.CLUSTERS if found.chance_apart <= BY_CHANCE / cells else names.NOT_FOUND
    if not found.has_order:
        return replace(found, kind=without_order) if found.kind == names.CLUSTERS else found
    rate = significance(len(found.places)) / variables
    if found.chance_of_order <= rate / layers:
        return found
    if found.p <= rate and _chance_in_any_layer(found, at_each_layer) <= rate:
        return found
    said = (
        f"By itself it would pass as {found.phrase} (p ≤ {found.p:.2g}), but among {cells:,} cells "
        "of layers and variables, chance gives that too often."
    )
    return found.shapeless(without_order, said)


def _chance_in_any_layer(found: Geometry, at_each_layer: Iterable[Geometry]) -> float:
    if found.shuffled is None:
        return 1.0
    others = [one.shuffled for one in at_each_layer if one.shuffled is not None]
    if any(len(one) != len(found.shuffled) for one in others):  # they were sampled differently
        return 1.0
    return order_probability(found.shuffled, *others)
