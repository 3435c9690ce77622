"""The `.foldviz` file: everything needed to carry on exploring with the sources gone."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from foldviz import __version__
from foldviz.data.archive import MANIFEST, read_value, write_value
from foldviz.data.arrays import FileArray
from foldviz.data.rows import Rows
from foldviz.errors import InputError, reading
from foldviz.inputs import SAVED_STUDY, check_output
from foldviz.memory import METHOD_VERSION
from foldviz.networks.headed import HeadedNetwork
from foldviz.networks.mlp import Mlp, MlpNetwork
from foldviz.networks.pretrained.checkpoint import Checkpoint
from foldviz.networks.pretrained.network import TransformerNetwork
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.protocol import Description, Network
from foldviz.networks.stored import NO_MODEL, StoredNetwork
from foldviz.options import Options
from foldviz.progress import tracked
from foldviz.storage.places import MISSING, ModelPlaces
from foldviz.study import Study
from foldviz.values import Array, value
from foldviz.view import Bookmark, View

SUFFIX = SAVED_STUDY
FORMAT_VERSION = 1
_OLDER = (
    "The saved results are shown as an earlier foldviz found them. Its methods have changed "
    "since (see the changelog); open the source itself to work them out afresh."
)


@value
class SavedNetwork:
    """An `mlp` with its `encoder`, a reference to a `transformer`, two `parts`, or just layers."""

    description: Description
    outputs: Array | None = None
    mlp: Mlp | None = None
    encoder: str | None = None
    transformer: dict[str, Any] | None = None
    parts: tuple["SavedNetwork", ...] = ()


@value
class SavedStudy:
    name: str
    network: SavedNetwork
    rows: Rows
    results: dict[str, Any]
    view: View | None
    bookmarks: tuple[Bookmark, ...]


def save_study(study: Study, path: Path) -> None:
    if path.suffix != SUFFIX:
        raise InputError(f"{path.name} must end in {SUFFIX}.")
    check_output(path, study.inputs, resaving=True)
    results = dict(study.memory.lasting)
    saved = SavedStudy(
        study.name,
        _record(study.network, ModelPlaces(path)),
        study.rows,
        results,
        study.view,
        study.bookmarks,
    )
    header = {"format": FORMAT_VERSION, "method": METHOD_VERSION, "foldviz": __version__}
    write_value(path, saved, header, _layers(study.network))


def save_as_seen(study: Study, path: Path, view: View, bookmarks: tuple[Bookmark, ...]) -> None:
    """For a worker, whose copy of the study does not follow the window."""
    study.view, study.bookmarks = view, bookmarks
    save_study(study, path)


def load_study(options: Options) -> Study:
    path, device = Path(options.source), options.device
    places = ModelPlaces(path, [name for name in (options.model, options.adapter) if name])
    with reading(path, "a saved study (it may be damaged)"):
        with ZipFile(path) as archive:
            header = json.loads(archive.read(MANIFEST))
            if (version := header["format"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer foldviz (format {version}; this one reads up to "
                    f"{FORMAT_VERSION}). Upgrade foldviz to open it."
                )
            if damaged := archive.testzip():
                raise InputError(f"{path} is damaged: {damaged} fails its checksum.")
        saved: SavedStudy = read_value(path)
        rows = saved.rows
        if saved.results and header["method"] < METHOD_VERSION and _OLDER not in rows.notes:
            rows = replace(rows, notes=(*rows.notes, _OLDER))
        network = _restored(saved.network, path.resolve(), rows, device, places)
        network.description = replace(
            network.description,
            notes=(
                *[note for note in network.description.notes if not note.startswith(MISSING)],
                *places.notes(),
            ),
        )
        study = Study(saved.name, network, rows, options, device)
    study.memory.lasting |= saved.results
    study.view, study.bookmarks = saved.view, saved.bookmarks
    return study


def _member(description: Description, layer: str) -> str:
    # With the key in the name, a study never reads layers from a file saved over its own.
    return f"layers/{description.key}/{list(description.layers).index(layer)}"


def _layers(network: Network) -> Iterator[tuple[str, Array]]:
    if isinstance(network, HeadedNetwork):
        yield from _layers(network.encoder)
        yield from _layers(network.head)
        return
    # An MLP's other layers follow exactly from its input and weights.
    names = ["input"] if isinstance(network, MlpNetwork) else list(network.description.layers)
    for name in tracked(names, "Saving layers"):
        yield _member(network.description, name), network.activations(name)


def _record(network: Network, places: ModelPlaces) -> SavedNetwork:
    description = network.description
    if isinstance(network, HeadedNetwork):
        return SavedNetwork(
            description, parts=(_record(network.encoder, places), _record(network.head, places))
        )
    if isinstance(network, MlpNetwork):
        return SavedNetwork(description, mlp=network.mlp, encoder=places.saved(network.encoder))
    if isinstance(network, TransformerNetwork):
        source = network.checkpoint
        names = {"name": places.saved(source.name), "adapter": places.saved(source.adapter)}
        reference = vars(network.observation) | {
            "source": names | {"untrained": source.untrained},
            "tokens": network.tokens,
        }
        return SavedNetwork(description, network.outputs(), transformer=reference)
    return SavedNetwork(
        replace(description, cannot_run=NO_MODEL, cannot_read_text=NO_MODEL), network.outputs()
    )


def _restored(
    saved: SavedNetwork, path: Path, rows: Rows, device: str, places: ModelPlaces
) -> Network:
    description = saved.description
    if saved.parts:
        encoder, head = (_restored(part, path, rows, device, places) for part in saved.parts)
        assert isinstance(head, MlpNetwork)
        return HeadedNetwork(description, encoder, head)
    layers = {name: FileArray(path, _member(description, name)) for name in description.layers}
    if saved.mlp is not None:
        first_text = None if rows.texts is None else rows.texts[0]
        name = places.found(saved.encoder)
        return MlpNetwork(description, saved.mlp, layers["input"], name, device, first_text)
    assert saved.outputs is not None
    if saved.transformer is None or rows.texts is None:
        return StoredNetwork(description, layers, saved.outputs)
    kept, source = saved.transformer, saved.transformer["source"]
    name, adapter = places.found(source["name"]), places.found(source["adapter"], is_adapter=True)
    assert name is not None
    # A model's files may differ from when it was last loaded, so each study loads it afresh.
    checkpoint = Checkpoint(name, adapter, source["untrained"], device, description.key)
    how = Observation(
        kept["pooling"], kept["chat"], kept.get("date"), kept.get("counts_first", True)
    )
    tokens = kept["tokens"] and list(kept["tokens"])
    return TransformerNetwork(
        description, checkpoint, how, rows.texts, layers, saved.outputs, tokens
    )
