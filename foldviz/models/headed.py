"""An encoder with something that reads its final vector: an MLP head, or linear probes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from foldviz.core.site import Site
from foldviz.core.values import Array
from foldviz.models.description import Description
from foldviz.models.mlp import MlpNetwork
from foldviz.models.network import Ability, Edit, Network, Positions, Run
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import Folders, SavedNetwork


@dataclass
class HeadedNetwork(Network):
    description: Description
    encoder: Network
    head: MlpNetwork

    def _owner(self, layer: str) -> Network:
        return self.encoder if layer in self.encoder.description.layers else self.head

    def is_portable(self) -> bool:
        return self.encoder.is_portable()

    def is_instant(self, layer: str) -> bool:
        return self._owner(layer).is_instant(layer)

    def can(self, ability: Ability) -> bool:
        return self.encoder.can(ability)

    def activations(self, layer: str) -> Array:
        return self._owner(layer).activations(layer)

    def outputs(self) -> Array:
        return self.head.outputs()

    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> Run:
        def in_head(site: Site) -> bool:
            return site.layer in self.head.description.layers

        encoded = self.encoder.run(
            rows,
            {site: edit for site, edit in edits.items() if not in_head(site)},
            [site for site in reads if not in_head(site)],
        )
        from_head = self.head.run_on(
            encoded.outputs,
            {site: edit for site, edit in edits.items() if in_head(site)},
            [site for site in reads if in_head(site)],
        )
        return Run(from_head.outputs, encoded.states | from_head.states)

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

    def by_position(self, inputs: Array) -> tuple[Positions, Description]:
        return self.encoder.by_position(inputs)

    def tokens_of(self, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
        return self.encoder.tokens_of(text)

    def position_of(self, row: int) -> int | None:
        return self.encoder.position_of(row)

    def thumbnails(self, rows: Array) -> Array:
        return self.encoder.thumbnails(rows)

    def unload(self) -> None:
        self.encoder.unload()

    def saved(self, folders: Folders) -> SavedNetwork:
        encoder = self.encoder.saved(folders)
        description = self.description
        reason = encoder.description.cannot_run  # if its model is not saved
        if reason and not description.cannot_run:
            notes = (*description.notes, reason)
            description = replace(
                description, notes=notes, cannot_run=reason, cannot_read_text=reason
            )
        return SavedNetwork(description, parts=(encoder, self.head.saved(folders)))

    def saved_layers(self) -> Iterator[tuple[str, Array]]:
        yield from self.encoder.saved_layers()
        yield from self.head.saved_layers()

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        return bool(saved.parts)

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> HeadedNetwork:
        encoder, head = saved.parts
        return cls(saved.description, file.network(encoder), MlpNetwork.restored(head, file))
