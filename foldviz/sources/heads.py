"""An MLP's weights with a table of rows. Weights alone don't determine a network, so what was
assumed is stated, and checked against the labels."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.locations import CORPUS
from foldviz.core.scoring.metrics import R_SQUARED
from foldviz.core.values import digest
from foldviz.io.arrays.duplicates import Duplicates
from foldviz.io.arrays.stored import Stored, check_layer, loaded
from foldviz.io.notes import left_out, notes_of
from foldviz.io.rows.rows import Rows, make_rows
from foldviz.io.tables.given import read_data
from foldviz.io.tables.table import Table, feature_names, row_count
from foldviz.io.tables.vector_columns import split_layers
from foldviz.models.description import CLASSES, LOGITS, Description
from foldviz.models.encoder import DEFAULT_ENCODER, DEFAULT_WIDTH, embeddings
from foldviz.models.mlp import ACTIVATIONS, Mlp, MlpNetwork
from foldviz.models.outputs import correlations, infer_outputs
from foldviz.models.pretrained.hub import settings, unused_weights
from foldviz.models.weights import read_mlp
from foldviz.options import Options
from foldviz.sources.transformers import with_encoder_layers
from foldviz.study import Study

CARD = "card.json"
BUNDLED_DATA = "the bundled corpus"
# These three are correlations between a head's outputs and the labels.
_CONVINCING = 0.97  # above this no other activation could do clearly better, so none is tried
_CLEARLY_BETTER = 0.03  # what another activation must gain before it is suggested
_AGREEING = 0.5  # below this, a wrong assumption is likelier than a weak model


@dataclass(frozen=True)
class Inputs:
    """Rows and the vectors that a head takes for them."""

    table: Table
    rows: Rows
    vectors: Stored
    encoder: str | None
    key: str
    notes: tuple[str, ...] = ()


def weights_in(folder: Path) -> Path | None:
    paths = (folder / f"model{suffix}" for suffix in (".safetensors", ".pt", ".pth"))
    return next((path for path in paths if path.is_file()), None)


def read_card(folder: Path) -> dict[str, Any]:
    return settings(folder, CARD)


def own_data(source: Path) -> str | None:
    """Where the rows are of a model that has a folder of its own."""
    folder = source if source.is_dir() else source.parent
    if source not in (folder, weights_in(folder)):
        return None
    return str(CORPUS if read_card(folder).get("data") == BUNDLED_DATA else folder)


def read_inputs(data: str | Path, options: Options, width: int | None = None) -> Inputs:
    """From a column of vectors if there is one, else from the texts through an encoder."""
    table = read_data(data)
    layers, others = split_layers(table, "input", options.roles.columns)
    fitting = [name for name, layer in layers.items() if width in (None, layer.shape[1])]
    if fitting and not options.encoder:
        vectors = np.asarray(layers.pop(fitting[0]), np.float32)
        check_layer("input", vectors)
        duplicates = Duplicates()
        duplicates.add(vectors)
        others.notes += left_out(layers, f"the model's inputs are the vectors in {fitting[0]!r}")
        rows = make_rows(others, len(vectors), options.roles, options.seed, duplicates)
        return Inputs(others, rows, vectors, None, digest(*duplicates.hashes))
    rows = make_rows(table, row_count(table), options.roles_with_text, options.seed)
    if rows.texts is None:
        raise InputError(
            f"{data} has no column of texts or of input vectors. Name one with --text."
        )
    if not options.encoder and width not in (None, DEFAULT_WIDTH):
        raise InputError(
            f"The model takes {width} inputs. Name the encoder that makes them with --encoder."
        )
    encoder = options.encoder or DEFAULT_ENCODER
    embedded, key, notes = embeddings(encoder, rows.texts, options.device)
    if width not in (None, given := embedded.load().shape[1]):
        raise InputError(f"The model takes {width} inputs, but {encoder} gives {given}.")
    return Inputs(table, rows, embedded, encoder, key, notes)


def open_head(path: Path, tensors: dict[str, Stored], options: Options) -> Study:
    folder = path.parent
    in_own_folder = path == weights_in(folder)
    card = read_card(folder) if in_own_folder else {}
    names = feature_names(folder) if in_own_folder else None
    activation = options.activation or card.get("activation")
    mlp = read_mlp(path, tensors, activation or "relu")
    if names is not None and len(names) != mlp.layers["logits"]:
        raise InputError(
            f"feature_names.json lists {len(names)} names, but {path.name} has "
            f"{mlp.layers['logits']} outputs."
        )
    data = options.data or own_data(path)
    if data is None:
        raise InputError(
            f"{path} holds only weights. Name a table of texts and labels with --data."
        )
    with_card = replace(
        options,
        encoder=options.encoder or card.get("encoder"),
        group=options.group or (None if options.data else card.get("group")),
    )
    inputs = read_inputs(data, with_card, mlp.layers["input"])
    # Outputs are matched to every label column, also those that are not being probed.
    labelled = inputs.rows
    if options.features is not None:
        labelled = make_rows(
            inputs.table,
            len(labelled),
            replace(with_card.roles_with_text, features=None),
            options.seed,
        )
    notes = [] if activation else ["ReLU is assumed between the layers, and no skip connections."]
    if inputs.encoder and not with_card.encoder:
        notes.append(f"The inputs are assumed to come from {inputs.encoder}.")
    network = head_network(mlp, inputs, names or (), options.device)
    check_layer("logits", network.outputs())
    outputs, kind = (tuple(names), LOGITS) if names else infer_outputs(network.outputs(), labelled)
    if len(classes := card.get("classes", ())) == mlp.layers["logits"] and not names:
        outputs = tuple(map(str, classes))
        kind = CLASSES
    if not card:
        notes += _checked(path, mlp, inputs, labelled, insisted=options.activation is not None)
    notes += [*notes_of(tensors), *inputs.notes]
    if in_own_folder:
        notes += unused_weights(folder)
    network.description = replace(
        network.description, outputs=outputs, output_kind=kind, notes=tuple(notes)
    )
    name = folder.resolve().name if in_own_folder else path.stem
    whole = (
        with_encoder_layers(network, inputs.rows, options) if options.encoder_layers else network
    )
    return Study(name, whole, inputs.rows, options, options.device)


def head_network(
    mlp: Mlp, inputs: Inputs, outputs: tuple[str, ...] | list[str], device: str
) -> MlpNetwork:
    chain = [Path(inputs.encoder).name] if inputs.encoder else []
    description = Description(
        digest(mlp.key, inputs.key),
        " → ".join([*chain, *map(str, mlp.layers.values())]),
        mlp.layers,
        tuple(outputs),
        cannot_read_text=None if inputs.encoder else "This model takes vectors, not text.",
        chain=True,
    )
    return MlpNetwork(description, mlp, inputs.vectors, inputs.encoder, device)


def _checked(path: Path, mlp: Mlp, inputs: Inputs, rows: Rows, insisted: bool) -> list[str]:
    """Refuse outputs that disagree with the labels, unless the user has named the activation."""
    train = rows.split.train[:: 1 + len(rows.split.train) // 1000]
    some = replace(rows, split=replace(rows.split, train=np.arange(len(train))))
    features = [replace(feature, values=feature.values[train]) for feature in rows.features]
    x = loaded(inputs.vectors)[train]
    count = mlp.layers["logits"]
    if not features:
        return ["There are no labels to check the outputs against."]

    def agreement(activation: str) -> float:
        outputs = replace(mlp, activation=activation).run(x)
        outputs = outputs - outputs.mean(1, keepdims=True) if competing else outputs
        are_numbers = all(feature.metric == R_SQUARED for feature in features)
        squashed = outputs if are_numbers else np.tanh(outputs / 2)
        best = correlations(squashed, features, some).max(0)
        return float(np.sort(best)[-min(count, len(features)) :].mean())

    _, output_kind = infer_outputs(mlp.run(x), replace(some, features=tuple(features)))
    competing = output_kind != LOGITS
    as_assumed = agreement(mlp.activation)
    if as_assumed > _CONVINCING:
        return []
    agreements = {activation: agreement(activation) for activation in ACTIVATIONS}
    best = max(agreements, key=lambda activation: agreements[activation])
    if agreements[best] > max(as_assumed + _CLEARLY_BETTER, _AGREEING):
        cause = f"With {best} they agree better ({agreements[best]:z.2f}): try --activation {best}."
    elif as_assumed >= _AGREEING:
        return []
    elif count not in (len(features), 2 * len(features)):
        return ["No label matches the outputs, so what was assumed could not be checked."]
    else:
        cause = (
            "The encoder or the data may be the wrong one, or the model may have skip "
            "connections (use foldviz.from_module)."
        )
    problem = (
        f"With {mlp.activation} between its layers, the outputs of {path.name} disagree with the "
        f"labels (correlation {as_assumed:z.2f}). {cause}"
    )
    if not insisted:
        raise InputError(f"{problem} To open it as it is, give --activation {mlp.activation}.")
    return [problem]
