"""From a recipe and data to a folder that opens like any model."""

import json
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.devices import torch_device
from foldviz.core.errors import InputError, unknown
from foldviz.core.inputs import sparing_inputs
from foldviz.core.locations import CORPUS
from foldviz.core.progress import report
from foldviz.core.values import Array, plain
from foldviz.core.variables.binary import Binary
from foldviz.io.arrays.stored import loaded
from foldviz.io.cache.archive import write_value
from foldviz.io.classes import classes_of
from foldviz.io.rows.roles import infer_roles
from foldviz.io.rows.rows import Rows
from foldviz.io.splits import label_matrix, stratified_sample
from foldviz.lab.history import HISTORY, Snapshot, take_snapshot
from foldviz.lab.model_folder import check_training, new_folder, write_head
from foldviz.lab.nuisance import find_nuisance
from foldviz.lab.recipes import Recipe
from foldviz.lab.scores import measure_feature
from foldviz.models.mlp import Mlp
from foldviz.numerics.probes.sample import make_sample, shortage
from foldviz.options import Options
from foldviz.sources.heads import BUNDLED_DATA, Inputs, head_network, read_inputs
from foldviz.study import Study
from foldviz.version import __version__

_USUAL_FEATURES = ("country", "food")
_WORTH_A_GPU_WIDTH = 512  # units; a narrower head's steps are too small to repay a GPU's overhead
_WIDEST_ON_ONE_THREAD = 128  # units; so small, it trains faster and repeats on any number of cores
_MOST_WATCHED = 3000  # training rows for each snapshot's probes, which are fitted dozens of times
_MOST_SCORED = 2000  # validation rows that score them: plenty for a curve, and quick
_MOST_TEMPLATES = 200  # each is a column in the regression that finds the nuisance


def training_inputs(options: Options) -> Inputs:
    inputs = read_inputs(Path(options.data or CORPUS), options)
    binary = tuple(feature for feature in inputs.rows.features if isinstance(feature, Binary))
    return replace(inputs, rows=replace(inputs.rows, features=binary))


def pressed_features(recipe: Recipe, rows: Rows) -> list[str]:
    names = [feature.name for feature in rows.features]
    if len(names) < len(recipe.features):
        raise InputError(f"This recipe needs {len(recipe.features)} binary label column(s).")
    for name in filter(None, recipe.features):
        if name not in names:
            raise unknown("feature", name, names)
    spare = (
        name
        for name in dict.fromkeys((*_USUAL_FEATURES, *names))
        if name in names and name not in recipe.features
    )
    return [name or next(spare) for name in recipe.features]


def train_model(
    recipe: Recipe,
    options: Options,
    seed: int,
    out: Path,
    overwrite: bool = False,
    watch: bool = True,
) -> dict[str, Any]:
    """Returns the card. The folder appears only once it is whole. `watch` records snapshots."""
    check_training(seed, out, overwrite)
    with sparing_inputs(out):
        inputs = training_inputs(options)
    pressed = pressed_features(recipe, inputs.rows)
    mlp, history = _fit(recipe, inputs, pressed, seed, options.device, watch)

    report("Measuring the trained model")
    names = [feature.name for feature in inputs.rows.features]
    study = Study(recipe.name, head_network(mlp, inputs, names, "cpu"), inputs.rows, device="cpu")
    group = infer_roles(inputs.rows.columns, options.roles).group
    card = {
        "recipe": recipe.described() | {"features": pressed},
        "seed": seed,
        "data": "data/" if options.data else BUNDLED_DATA,
        "group": group and "group_id",
        "encoder": inputs.encoder,
        "activation": mlp.activation,
        "versions": {
            "foldviz": __version__,
            **{name: version(name) for name in ("torch", "numpy")},
        },
        "held_out_rows": len(inputs.rows.split.test),
        "accuracy": {name: round(accuracy, 4) for name, accuracy in study.accuracies.items()},
        "scores": {name: measure_feature(study, recipe.layer, name) for name in pressed},
    }
    with new_folder(out) as folder:
        write_head(folder, mlp, card)
        (folder / "feature_names.json").write_text(json.dumps(names) + "\n", encoding="utf-8")
        if history:
            write_value(folder / HISTORY, history)
        if options.data:
            _write_rows(folder / "data", inputs, group is not None)
    return card


def _fit(
    recipe: Recipe, inputs: Inputs, pressed: list[str], seed: int, device: str, watch: bool
) -> tuple[Mlp, list[Snapshot]]:
    from threadpoolctl import threadpool_limits

    from foldviz.lab.trainer import Trainer

    rows = inputs.rows
    vectors = loaded(inputs.vectors)
    train = rows.split.train
    everything = label_matrix(rows.features, len(rows))
    x = np.asarray(vectors[train], np.float32)
    labels = everything[train]
    columns = [[feature.name for feature in rows.features].index(name) for name in pressed]
    # Snapshots are scored on validation rows, which leaves the held-out rows untouched.
    sampled = stratified_sample(train, everything, _MOST_WATCHED)
    every_fifth = np.s_[::5]
    scored = rows.split.validation[:_MOST_SCORED]
    parts = np.delete(sampled, every_fifth), sampled[every_fifth], scored
    watched = make_sample(vectors, rows, parts).only(columns[0])
    if reason := shortage(watched):
        raise InputError(f"{pressed[0]} cannot be trained on. {reason}")
    target = None if recipe.shape is None else _target(recipe, x, labels, columns, rows)
    small = device == "auto" and recipe.width < _WORTH_A_GPU_WIDTH
    history: list[Snapshot] = []
    with threadpool_limits(1 if recipe.width <= _WIDEST_ON_ONE_THREAD else None):
        trainer = Trainer(
            recipe, x, labels, columns, target, seed, "cpu" if small else torch_device(device)
        )
        for step in trainer.run():
            if watch:
                previous = history[-1] if history else None
                history.append(
                    take_snapshot(
                        trainer.mlp(),
                        trainer.depth,
                        columns[0],
                        watched,
                        step,
                        pressed[0],
                        previous,
                    )
                )
            report(f"Training {recipe.name}", step, recipe.steps, tuple(history) or None)
    return trainer.mlp(), history


def _target(recipe: Recipe, x: Array, labels: Array, columns: list[int], rows: Rows) -> Array:
    assert recipe.shape is not None
    templates = None
    if "template_id" in rows.columns:
        codes = classes_of(rows.columns["template_id"]).codes[rows.split.train]
        _, renumbered = np.unique(codes, return_inverse=True)
        if renumbered.max() < _MOST_TEMPLATES:
            templates = renumbered
    pressed = np.nan_to_num(labels[:, columns])
    nuisance = find_nuisance(x, labels, pressed, templates)
    target = np.asarray(recipe.shape(pressed, nuisance), np.float32)
    if (
        target.ndim != 2
        or len(target) != len(x)
        or not 1 <= target.shape[1] <= recipe.width // 2
        or not np.abs(target).max() <= 2
    ):
        raise InputError("A target shape must give (rows, dimensions) numbers between -2 and 2.")
    return target


def _write_rows(folder: Path, inputs: Inputs, grouped: bool) -> None:
    """A copy of the user's rows, so that the folder opens on its own with the same split."""
    folder.mkdir()
    rows = inputs.rows
    vectors = loaded(inputs.vectors)
    labels = label_matrix(rows.features, len(rows))
    for part in ("train", "validation", "test"):
        with (folder / f"{part}.jsonl").open("w", encoding="utf-8") as file:
            for row in getattr(rows.split, part):
                record = {"labels": labels[row]}
                if rows.texts is not None:
                    record["text"] = rows.texts[row]
                if not inputs.encoder:
                    record["input"] = vectors[row]
                if grouped:
                    record["group_id"] = rows.split.groups[row]
                file.write(json.dumps(plain(record)) + "\n")
