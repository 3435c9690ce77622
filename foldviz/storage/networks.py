"""A network as a saved study holds it: its layers, and its weights or the name of its model."""

from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from foldviz.core.progress import tracked
from foldviz.core.values import Array, value
from foldviz.io.arrays.stored import FileArray
from foldviz.io.rows.rows import Rows
from foldviz.models.description import Description
from foldviz.models.headed import HeadedNetwork
from foldviz.models.mlp import Mlp, MlpNetwork
from foldviz.models.network import Network
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.network import THUMBNAILS, TransformerNetwork
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.poolings import EVERY_TOKEN, MARKED
from foldviz.models.pretrained.table import TableNetwork
from foldviz.models.stored import NO_MODEL, StoredNetwork
from foldviz.storage.places import ModelPlaces

_WIDEST_FETCHED = 2048  # from here a model has over a billion weights


@value("SavedNetwork")
class SavedNetwork:
    """An `mlp` with its `encoder`, a reference to a `transformer`, two `parts`, or just layers."""

    description: Description
    outputs: Array | None = None
    mlp: Mlp | None = None
    encoder: str | None = None
    transformer: dict[str, Any] | None = None
    parts: tuple[SavedNetwork, ...] = ()


def _member(description: Description, layer: str) -> str:
    # With the key in the name, a study never reads layers from a file saved over its own.
    return f"layers/{description.key}/{[*description.layers, THUMBNAILS].index(layer)}"


def saved_layers(network: Network) -> Iterator[tuple[str, Array]]:
    if isinstance(network, HeadedNetwork):
        yield from saved_layers(network.encoder)
        yield from saved_layers(network.head)
        return
    # An MLP's other layers follow exactly from its input and weights.
    names = ["input"] if isinstance(network, MlpNetwork) else list(network.description.layers)
    names += [THUMBNAILS] * (isinstance(network, TransformerNetwork) and network.folder is not None)
    for name in tracked(names, "Saving layers"):
        yield _member(network.description, name), network.activations(name)


def saved_network(network: Network, places: ModelPlaces) -> SavedNetwork:
    description = network.description
    if isinstance(network, HeadedNetwork):
        return SavedNetwork(
            description,
            parts=(saved_network(network.encoder, places), saved_network(network.head, places)),
        )
    if isinstance(network, MlpNetwork):
        return SavedNetwork(description, mlp=network.mlp, encoder=places.saved(network.encoder))
    if isinstance(network, TransformerNetwork | TableNetwork):
        source = network.checkpoint
        names = {"name": places.saved(source.name), "adapter": places.saved(source.adapter)}
        reference: dict[str, Any] = {
            "source": names | {"untrained": source.untrained, "dtype": source.captured_in}
        }
        if isinstance(network, TableNetwork):
            reference["embeddings"] = network.table
        else:
            reference |= vars(network.observation) | {"tokens": network.tokens}
            if network.places is not None or network.folder:  # the rows do not hold these inputs
                reference |= {
                    "texts": network.texts,
                    "places": network.places,
                    "folder": places.saved(network.folder),
                }
        return SavedNetwork(description, network.outputs(), transformer=reference)
    return SavedNetwork(
        replace(description, cannot_run=NO_MODEL, cannot_read_text=NO_MODEL), network.outputs()
    )


def restored_network(
    saved: SavedNetwork, path: Path, rows: Rows, device: str, places: ModelPlaces
) -> Network:
    description = saved.description
    if saved.parts:
        encoder, head = (restored_network(part, path, rows, device, places) for part in saved.parts)
        assert isinstance(head, MlpNetwork)
        return HeadedNetwork(description, encoder, head)
    layers = {name: FileArray(path, _member(description, name)) for name in description.layers}
    if saved.mlp is not None:
        first_text = None if rows.texts is None else rows.texts[0]
        name = places.found(saved.encoder)
        return MlpNetwork(description, saved.mlp, layers["input"], name, device, first_text)
    assert saved.outputs is not None
    if saved.transformer is None:
        return StoredNetwork(description, layers, saved.outputs)
    kept, source = saved.transformer, saved.transformer["source"]
    name, adapter = places.found(source["name"]), places.found(source["adapter"], is_adapter=True)
    assert name is not None
    # A model's files may differ from when it was last loaded, so each study loads it afresh.
    dtype, width = source.get("dtype", "float32"), max(description.layers.values())
    is_large = (
        width >= _WIDEST_FETCHED and not description.takes_images and not places.was_given(name)
    )
    checkpoint = Checkpoint(
        name, adapter, source["untrained"], device, description.key, dtype, dtype, is_large
    )
    if "embeddings" in kept:
        return TableNetwork(
            description, layers, saved.outputs, checkpoint=checkpoint, table=kept["embeddings"]
        )
    how = Observation(
        **{one.name: kept[one.name] for one in fields(Observation) if one.name in kept}
    )
    tokens, folder = kept["tokens"] and list(kept["tokens"]), kept.get("folder")
    layers |= {THUMBNAILS: FileArray(path, _member(description, THUMBNAILS))} if folder else {}
    description = replace(description, reads_marks=how.pooling in (MARKED, EVERY_TOKEN))
    texts: Any = kept.get("texts", rows.texts)
    inputs = texts, layers, saved.outputs, tokens, kept.get("places")
    return TransformerNetwork(
        description, checkpoint, how, *inputs, folder and places.images(folder)
    )
