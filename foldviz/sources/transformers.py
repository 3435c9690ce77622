"""A Hugging Face model with a table of texts or images."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array, digest
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.notes import WithNotes
from foldviz.io.rows.roles import NONE, Roles, infer_roles
from foldviz.io.rows.rows import Rows, checked_texts, make_rows, text_identities
from foldviz.io.rows.token_labels import as_list, as_words
from foldviz.io.rows.token_rows import make_token_rows, raw_columns
from foldviz.io.tables.cells import as_texts, keeping_lists
from foldviz.io.tables.given import read_data
from foldviz.io.tables.image_tables import read_image_table
from foldviz.io.tables.table import find_column, row_count
from foldviz.models.description import PROBES, Description
from foldviz.models.headed import HeadedNetwork
from foldviz.models.mlp import Mlp, MlpNetwork
from foldviz.models.network import Network
from foldviz.models.pretrained.checkpoint import Checkpoint, find_checkpoint
from foldviz.models.pretrained.network import TransformerNetwork
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.opening import observation_for, open_transformer
from foldviz.models.pretrained.poolings import EVERY_TOKEN, MARK, MARKED
from foldviz.models.pretrained.token_table import tokenised
from foldviz.numerics.probes.basis import fit_basis
from foldviz.numerics.probes.grid import linear_probes
from foldviz.numerics.probes.sample import make_sample
from foldviz.options import ROW_OPTIONS, Options
from foldviz.sources.embeddings import open_embeddings
from foldviz.sources.shapes_example import IMAGE_EXAMPLE, example_images
from foldviz.study import Study


def open_pretrained(name: str, options: Options, labels: Any = None) -> Study:
    checkpoint = find_checkpoint(
        name, options.adapter, options.untrained, options.device, options.dtype
    )
    title = Path(options.adapter or name).name
    if options.untrained:
        title += " (untrained)"
    return open_checkpoint(title, checkpoint, options, labels)


def open_checkpoint(title: str, checkpoint: Checkpoint, options: Options, labels: Any) -> Study:
    """Open a transformer on its table. `labels` adds labels for tokens, given from Python."""
    if options.table:
        return open_embeddings(title, checkpoint, options)
    if options.data is None:
        what = "images" if checkpoint.takes_images() else "texts"
        raise InputError(
            f"{checkpoint.name} needs {what} to run on. Name a table of them with --data."
        )
    network: Network
    if checkpoint.takes_images():
        network, rows = _on_images(checkpoint, options)
    elif options.pooling == EVERY_TOKEN:
        network, rows = _on_tokens(checkpoint, options, labels)
    else:
        table = _sampled(read_data(options.data), options)
        rows = make_rows(table, row_count(table), options.roles_with_text, options.seed)
        pooling, notes = _pooling_for_marks(rows, options)
        rows = replace(rows, notes=(*notes, *rows.notes))
        network = _captured(checkpoint, rows, replace(options, pooling=pooling))
    if network.description.output_kind == PROBES and rows.features:
        network = _with_probes(network, rows)
    can_reopen = bool(options.source) and labels is None
    return Study(title, network, rows, options if can_reopen else None, options.device)


def _sampled(table: WithNotes[Array], options: Options) -> WithNotes[Array]:
    count = row_count(table)
    if options.sample is None or options.sample >= count:
        return table
    rows = np.sort(np.random.default_rng(options.seed).choice(count, options.sample, replace=False))
    said = f"A random {len(rows):,} of {count:,} rows: table_index is their place in the table."
    some = WithNotes({name: column[rows] for name, column in table.items()}, [said, *table.notes])
    some.absorb({"table_index": rows.astype(float)})
    return some


def _pooling_for_marks(rows: Rows, options: Options) -> tuple[str | None, list[str]]:
    """A table whose texts each have one [[mark]] is read there, unless the user says otherwise."""
    if rows.texts is None or options.pooling == MARKED:
        return options.pooling, []
    counts = np.array([len(MARK.findall(text)) for text in rows.texts])
    if options.pooling is None and (counts == 1).all():
        return MARKED, [
            "Every text has one [[marked]] word, so each row is read at that word. For brackets "
            "that belong to the texts, choose another --pooling."
        ]
    if options.pooling is None and np.mean(counts == 1) > 0.5:
        row = int(np.argmax(counts != 1))
        raise InputError(
            f"Most texts have one [[marked]] word, but row {row} (counting from 0) has "
            f"{counts[row]}. Mark one word in each; or if the brackets belong to the texts, choose "
            "--pooling mean, first or last."
        )
    if counts.any():
        return options.pooling, [
            f"Double brackets, in {np.count_nonzero(counts):,} of the texts, go to the model as "
            "written. They mark a word only with --pooling marked."
        ]
    return options.pooling, []


def _asked(checkpoint: Checkpoint, options: Options) -> Observation:
    return observation_for(checkpoint, options.pooling, options.chat, options.parts, options.layers)


def _on_tokens(checkpoint: Checkpoint, options: Options, labels: Any) -> tuple[Network, Rows]:
    with keeping_lists():
        table = _sampled(read_data(options.data or ""), options)
    texts, words = _taken_texts(table, options)
    table.absorb(raw_columns(labels))
    asked = _asked(checkpoint, options)
    inputs, is_row = tokenised(checkpoint, texts, asked)
    if words is not None:
        inputs = [
            replace(tokens, words=its_words)
            for tokens, its_words in zip(inputs, words, strict=True)
        ]
    identities = text_identities(texts)
    rows = make_token_rows(table, inputs, is_row, identities, options.roles, options.seed)
    positions = np.concatenate([np.arange(len(tokens.real)) for tokens in inputs])[is_row]
    row_tokens = np.column_stack([np.asarray(rows.inputs), positions])
    return open_transformer(checkpoint, texts, asked, options.pin, row_tokens), rows


def _taken_texts(table: WithNotes[Array], options: Options) -> tuple[Array, list[list[str]] | None]:
    """Remove the column of texts from the table and return it. If each cell is a list of words,
    as in a tagged corpus, return those lists too."""
    plain = {name: cells for name, cells in table.items() if not _is_list(cells[0])}
    column = (
        find_column(table, options.text)
        if options.text
        else infer_roles(plain, Roles(needs_text=True)).text
    )
    column = column or next(
        (name for name in table if name.casefold() in ("words", "tokens")), None
    )
    if column is None:
        raise InputError(f"{options.data} has no column of texts. Name one with --text.")
    cells = checked_texts(table.pop(column))
    lists = [words for cell in cells if (words := as_words(cell)) is not None]
    if len(lists) < len(cells):
        return cells, None
    return as_texts([" ".join(words) for words in lists]), lists


def _is_list(cell: Any) -> bool:
    """Whether a cell is a list of words, tags, numbers or spans, and not a text that merely has
    brackets at both ends."""
    items = as_list(cell)
    return items is not None and (as_words(cell) is not None or not re.search(r"\]\s*\w", cell))


def _on_images(checkpoint: Checkpoint, options: Options) -> tuple[Network, Rows]:
    options.refuse_all_but(
        ("data", *ROW_OPTIONS, "pooling", "parts", "layers", "untrained", "dtype", "sample"),
        "a model of images",
    )
    data = example_images() if options.data == IMAGE_EXAMPLE else options.data or ""
    table, column, folder = read_image_table(data, options.text)
    table = _sampled(table, options)
    roles = replace(options.roles, text=NONE, unprobed=(column,))
    # The rows are made once already, so that a bad column is refused before the long capture.
    make_rows(table, row_count(table), roles, options.seed)
    network = open_transformer(
        checkpoint, table[column], _asked(checkpoint, options), folder=folder
    )
    copies = Duplicates()
    copies.add(network.activations(list(network.description.layers)[-1]))
    if all(map(os.path.isabs, table[column])):  # a saved study holds no absolute path
        folder = Path(os.path.commonpath([os.path.dirname(path) for path in table[column]]))
        table[column] = network.texts = as_texts(
            [Path(path).relative_to(folder).as_posix() for path in table[column]]
        )
        network.folder = str(folder)
    return network, make_rows(table, row_count(table), roles, options.seed, copies)


def with_encoder_layers(head: MlpNetwork, rows: Rows, options: Options) -> HeadedNetwork:
    if head.encoder is None:
        raise InputError("This model takes vectors, so it has no encoder layers to show.")
    if options.pooling == EVERY_TOKEN:
        raise InputError("An MLP head reads one vector a text, so its rows cannot be tokens.")
    source = find_checkpoint(head.encoder, options.adapter, options.untrained, options.device)
    encoder = _captured(source, rows, options)
    of_head = head.description
    of_encoder = encoder.description
    description = replace(
        of_head,
        key=digest(of_head.key, of_encoder.key),
        layers=of_encoder.layers | of_head.layers,
        chain=False,
    )
    return HeadedNetwork(description, encoder, replace(head, inputs=encoder.outputs()))


def _captured(checkpoint: Checkpoint, rows: Rows, options: Options) -> TransformerNetwork:
    if rows.texts is None:
        raise InputError(f"{options.data} has no column of texts. Name one with --text.")
    return open_transformer(checkpoint, rows.texts, _asked(checkpoint, options), options.pin)


def _with_probes(encoder: Network, rows: Rows) -> HeadedNetwork:
    """An encoder has no outputs, so linear probes of its final vector stand in for them."""
    sample = make_sample(encoder.outputs(), rows, rows.probed)
    basis = fit_basis(sample.x[sample.train])
    probes = linear_probes(basis.rotate(sample.x), sample).final
    matrix = probes[:, :-1] @ basis.rotation.T
    mlp = Mlp((matrix,), (probes[:, -1] - matrix @ basis.mean,))
    note = "The encoder has no outputs: those shown are linear probes of its final vector."
    of_encoder = encoder.description
    description = replace(
        of_encoder,
        key=digest(of_encoder.key, rows.fingerprint()),
        outputs=tuple(f"{feature.name} (probe)" for feature in rows.features),
        notes=(*of_encoder.notes, note),
    )
    head = MlpNetwork(Description(mlp.key, "probes", mlp.layers), mlp, encoder.outputs())
    return HeadedNetwork(description, encoder, head)
