"""Capturing a transformer's layers for a table of texts, by way of the cache."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np

from foldviz.data.arrays import as_array
from foldviz.data.cache import Entry
from foldviz.data.capture import Plan
from foldviz.errors import reading, unknown
from foldviz.networks.pretrained.checkpoint import Checkpoint
from foldviz.networks.pretrained.hub import settings
from foldviz.networks.pretrained.kinds import CAUSAL, CLASSIFIER
from foldviz.networks.pretrained.network import ANSWER, TransformerNetwork, load
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.pretrained.poolings import DESCRIPTIONS, POOLINGS
from foldviz.networks.protocol import CLASSES, LOGITS, PROBES, TOKENS, Description
from foldviz.values import Array, digest

# Raise this when the same model and texts come to be captured differently.
_CAPTURE_VERSION = 2


def open_transformer(
    source: Checkpoint, texts: Array, pooling: str | None, chat: bool, pins: Sequence[str] = ()
) -> TransformerNetwork:
    """Capture every layer, unless the cache has them; then the model is not even loaded."""
    if pooling not in (None, *POOLINGS):
        raise unknown("pooling", pooling, POOLINGS)
    templated = chat or any(settings(folder, "modules.json") for folder in source.folders())
    today = date.today().isoformat() if templated and source.prints_the_date() else None
    asked = Observation(pooling or "", chat, today)
    key = digest("transformer", _CAPTURE_VERSION, source.version, asked, texts)
    entry = Entry.for_key(key).fill(partial(_plan, source, texts, asked))
    facts, answers, tokens = entry.facts(), entry.layer(ANSWER), None
    outputs, kind = facts["outputs"], LOGITS if facts["independent"] else CLASSES
    if facts["kind"] == CAUSAL:
        key = digest(key, list(pins))
        logits = Entry.for_key(key).fill(partial(_plan_logits, source, answers, pins))
        answers, kind = logits.layer(ANSWER), TOKENS
        outputs, tokens = logits.facts()["names"], logits.facts()["tokens"]
    elif facts["kind"] != CLASSIFIER:
        kind = PROBES
    how = replace(asked, pooling=facts["pooling"])
    widths = {name: entry.layer(name).shape[1] for name in facts["layers"]}
    size = f"{len(widths) - 1} blocks × {widths['embeddings']}"
    dated = [f"The chat template prints the date, {today}, so other days give other numbers."]
    description = Description(
        key,
        f"{facts['kind']}, {size}, {DESCRIPTIONS[how.pooling]}",
        widths,
        tuple(outputs),
        kind,
        (*facts["notes"], *dated * bool(today), *source.notes()),
    )
    return TransformerNetwork(description, source, how, texts, entry, np.array(answers), tokens)


def _plan(source: Checkpoint, texts: Array, asked: Observation) -> Plan:
    loaded = load(source)
    from foldviz.networks.pretrained import passes
    from foldviz.networks.pretrained.checking import check_against_library
    from foldviz.networks.pretrained.tokens import tokenize

    how = replace(asked, pooling=asked.pooling or loaded.default_pooling)
    with reading(source.name, "a model of texts"):
        tokens = tokenize(loaded, texts.tolist(), how)
        check_against_library(loaded, texts.tolist(), tokens, how)

    def run(rows: Array) -> dict[str, Array]:
        layers, answer = passes.capture(loaded, passes.make_batch(loaded, tokens, rows, how))
        return {name: as_array(layer) for name, layer in (layers | {ANSWER: answer}).items()}

    config = loaded.core.config
    labels = config.id2label if loaded.kind == CLASSIFIER else {}
    problem = getattr(config, "problem_type", None)
    facts = {
        "kind": loaded.kind,
        "pooling": how.pooling,
        "layers": list(loaded.stack.sites),
        "outputs": [labels[at] for at in sorted(labels)],
        "independent": len(labels) == 1 or problem in ("multi_label_classification", "regression"),
        "notes": loaded.notes + tokens.notes,
    }
    return Plan(passes.rows_by_length(tokens), run, facts, "Capturing layers")


def _plan_logits(source: Checkpoint, last_states: Array, pins: Sequence[str]) -> Plan:
    loaded = load(source)
    from foldviz.networks.pretrained.vocabulary import plan_logits

    return plan_logits(loaded, ANSWER, last_states, pins)
