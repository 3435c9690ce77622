"""An encoder with something that reads its final vector: an MLP head, or linear probes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from foldviz.core.values import Array
from foldviz.models.mlp import MlpNetwork
from foldviz.models.pretrained.network import TransformerNetwork
from foldviz.models.protocol import Description, Edit, Network


@dataclass
class HeadedNetwork:
    description: Description
    encoder: Network
    head: MlpNetwork

    def _owner(self, layer: str) -> Network:
        return self.encoder if layer in self.encoder.description.layers else self.head

    def is_portable(self) -> bool:
        return True

    def is_instant(self, layer: str) -> bool:
        return self._owner(layer).is_instant(layer)

    def activations(self, layer: str) -> Array:
        return self._owner(layer).activations(layer)

    def outputs(self) -> Array:
        return self.head.outputs()

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        result = self._owner(layer).resume(layer, rows, edit)
        return result if self._owner(layer) is self.head else self.head.mlp.run(result)

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        if self._owner(layer) is self.encoder:
            weights = self.head.gradients("input", rows, weights)
        return self._owner(layer).gradients(layer, rows, weights)

    def on_texts(self, texts: Sequence[str]) -> HeadedNetwork:
        encoder = self.encoder.on_texts(texts)
        return replace(self, encoder=encoder, head=replace(self.head, inputs=encoder.outputs()))


def transformer_in(network: Network) -> TransformerNetwork | None:
    inner = network.encoder if isinstance(network, HeadedNetwork) else network
    return inner if isinstance(inner, TransformerNetwork) else None
