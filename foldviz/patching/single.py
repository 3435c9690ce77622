"""One patch, as the slider makes it."""

from dataclasses import dataclass
from typing import cast

from foldviz.networks.protocol import TOKENS, Edit, LanguageModel
from foldviz.patching.point import PatchPoint
from foldviz.values import Array


@dataclass(frozen=True)
class Patched:
    """`before` and `after` are (rows, outputs). A language model also gives its likeliest
    tokens."""

    rows: Array
    before: Array
    after: Array
    next_tokens: dict[str, float] | None = None


def patch_once(point: PatchPoint, rows: Array, edit: Edit | None) -> Patched:
    network, before = point.network, point.network.outputs()[rows]
    if edit is None:
        return Patched(rows, before, before)
    if network.description.output_kind == TOKENS:
        return Patched(
            rows, before, *cast(LanguageModel, network).next_tokens(point.layer, rows, edit)
        )
    return Patched(rows, before, point.run(rows, edit)[0])
