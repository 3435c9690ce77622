"""A Hugging Face model with a table of texts."""

from dataclasses import replace
from pathlib import Path

from foldviz.data.rows import Rows, make_rows
from foldviz.data.tables import read_table, row_count
from foldviz.errors import InputError
from foldviz.networks.headed import HeadedNetwork
from foldviz.networks.mlp import Mlp, MlpNetwork
from foldviz.networks.pretrained.checkpoint import find_checkpoint
from foldviz.networks.pretrained.network import TransformerNetwork
from foldviz.networks.pretrained.opening import open_transformer
from foldviz.networks.protocol import PROBES, Description, Network
from foldviz.options import Options
from foldviz.probes.basis import fit_basis
from foldviz.probes.grid import linear_probes
from foldviz.probes.sample import make_sample
from foldviz.study import Study
from foldviz.values import digest


def open_pretrained(name: str, options: Options) -> Study:
    if options.data is None:
        raise InputError(f"{name} needs texts to run on. Name a table of them with --data.")
    table = read_table(Path(options.data))
    rows = make_rows(table, row_count(table), options.roles, options.seed)
    network: Network = _captured(name, rows, options)
    if network.description.output_kind == PROBES and rows.features:
        network = _with_probes(network, rows)
    label = Path(options.adapter or name).name + " (untrained)" * options.untrained
    return Study(label, network, rows, options, options.device)


def with_encoder_layers(head: MlpNetwork, rows: Rows, options: Options) -> HeadedNetwork:
    if head.encoder is None:
        raise InputError("This model takes vectors, so it has no encoder layers to show.")
    encoder = _captured(head.encoder, rows, options)
    own, theirs = head.description, encoder.description
    description = replace(
        own, key=digest(own.key, theirs.key), layers=theirs.layers | own.layers, chain=False
    )
    return HeadedNetwork(description, encoder, replace(head, inputs=encoder.outputs()))


def _captured(name: str, rows: Rows, options: Options) -> TransformerNetwork:
    if rows.texts is None:
        raise InputError(f"{options.data} has no column of texts. Name one with --text.")
    checkpoint = find_checkpoint(name, options.adapter, options.untrained, options.device)
    return open_transformer(checkpoint, rows.texts, options.pooling, options.chat, options.pin)


def _with_probes(encoder: Network, rows: Rows) -> HeadedNetwork:
    """An encoder has no outputs, so linear probes of its final vector stand in for them."""
    sample = make_sample(encoder.outputs(), rows, rows.probed)
    basis = fit_basis(sample.x[sample.train])
    probes = linear_probes(basis.rotate(sample.x), sample).final
    matrix = probes[:, :-1] @ basis.rotation.T
    mlp = Mlp((matrix,), (probes[:, -1] - matrix @ basis.mean,))
    note = "The encoder has no outputs: those shown are linear probes of its final vector."
    own = encoder.description
    description = replace(
        own,
        key=digest(own.key, rows.fingerprint()),
        outputs=tuple(f"{feature.name} (probe)" for feature in rows.features),
        notes=(*own.notes, note),
    )
    head = MlpNetwork(Description(mlp.key, "probes", mlp.layers), mlp, encoder.outputs())
    return HeadedNetwork(description, encoder, head)
