"""One patch, as the slider makes it."""

from dataclasses import dataclass

from foldviz.networks.pretrained.network import TransformerNetwork
from foldviz.networks.protocol import TOKENS, Edit
from foldviz.patching.site import Site
from foldviz.values import Array


@dataclass(frozen=True)
class Patched:
    """`before` and `after` are (rows, outputs). A language model also gives its likeliest
    tokens."""

    rows: Array
    before: Array
    after: Array
    next_tokens: dict[str, float] | None = None


def patch_once(site: Site, rows: Array, edit: Edit | None) -> Patched:
    network, before = site.network, site.network.outputs()[rows]
    if edit is None:
        return Patched(rows, before, before)
    if isinstance(network, TransformerNetwork) and network.description.output_kind == TOKENS:
        return Patched(rows, before, *network.next_tokens(site.layer, rows, edit))
    return Patched(rows, before, site.run(rows, edit)[0])
