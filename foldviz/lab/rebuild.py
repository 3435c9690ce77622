"""Rebuilds what foldviz ships: `python -m foldviz.lab.rebuild [corpus]`."""

import csv
import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from foldviz.core.locations import CORPUS, MODELS, RESOURCES
from foldviz.core.values import digest
from foldviz.io.splits import Split
from foldviz.io.tables.table import read_table
from foldviz.lab.adder import ADDER, train_adder
from foldviz.lab.corpus import FEATURES, generate_corpus
from foldviz.lab.examples import EXAMPLES
from foldviz.lab.recipes import RECIPES
from foldviz.lab.scores import measure_feature
from foldviz.lab.training import train_model
from foldviz.models.encoder import DEFAULT_ENCODER, encode
from foldviz.options import Options
from foldviz.sources import open_source
from foldviz.study import Study

SHIPPED = ("fold", "ring", "superposition", "link", "unlinked", "plain")
_FOLD_SEEDS = range(24)  # folds vary with the seed; each further one costs a training run
_LINEAR_AT_CHANCE = 0.54  # an AUC; up to here, a linear probe reads next to nothing of the fold
_ONE_AXIS_READS = 0.98  # an AUC; above it, the magnitude along one axis carries the whole fold


def rebuild_corpus() -> None:
    (CORPUS / "data").mkdir(exist_ok=True)
    (CORPUS / "feature_names.json").write_text(json.dumps(FEATURES) + "\n", encoding="utf-8")
    for part, rows in generate_corpus().items():
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        (CORPUS / "data" / f"{part}.jsonl").write_text(lines, encoding="utf-8")
    texts = read_table(CORPUS)["text"]
    np.save(
        CORPUS / "embeddings.npy", encode(DEFAULT_ENCODER, texts.tolist(), "cpu").astype(np.float16)
    )
    made_from = {"encoder": DEFAULT_ENCODER, "texts": digest(texts)}
    (CORPUS / "embeddings.json").write_text(json.dumps(made_from) + "\n", encoding="utf-8")


def rebuild_examples() -> None:
    for name, generate in EXAMPLES.items():
        rows = generate()
        with (RESOURCES / "examples" / f"{name}.csv").open(
            "w", encoding="utf-8", newline=""
        ) as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)


def clearest_fold_seed() -> int:
    """The seed whose fold, on validation rows, is most like the essay's: present at the crease,
    read along one axis, and confined to its layer. Test rows play no part."""
    merits = {}
    with tempfile.TemporaryDirectory() as scratch:
        for seed in _FOLD_SEEDS:
            train_model(RECIPES["fold"], Options(""), seed, Path(scratch) / str(seed), watch=False)
            study = open_source(Options(str(Path(scratch) / str(seed))))
            split = study.rows.split
            checking = Split(
                np.delete(split.train, np.s_[::6]), split.train[::6], split.validation, split.groups
            )
            rows = replace(study.rows, split=checking)
            study = Study("fold", study.network, rows)
            scores = measure_feature(study, "hidden2", "country")
            is_named_fold = (scores["shape"] or {}).get("name") == "fold"
            is_fold = is_named_fold and scores["linear"] <= _LINEAR_AT_CHANCE
            at_crease = study.patch("hidden2", "country", "axis", tau=[0]).curve[0] > 0
            one_axis = (scores.get("one_axis_magnitude") or 0) > _ONE_AXIS_READS
            before = study.diagnose("hidden1", "country").cell.linear_auc
            merits[seed] = (is_fold and at_crease and one_axis, before)
    return max(merits, key=lambda seed: merits[seed])


def rebuild_models(names: Sequence[str] = SHIPPED) -> None:
    for name in names:
        seed = clearest_fold_seed() if name == "fold" else 0
        card = train_model(RECIPES[name], Options(""), seed, MODELS / name, overwrite=True)
        print(name, f"seed {seed}", json.dumps(card["scores"]), flush=True)


if __name__ == "__main__":
    if "corpus" in sys.argv[1:]:
        rebuild_corpus()
        rebuild_examples()
    rebuild_models()
    train_adder(0, MODELS / ADDER, overwrite=True)
