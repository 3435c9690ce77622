"""Capturing a transformer's layers for a table of texts, by way of the cache."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from foldviz.core.errors import reading, unknown
from foldviz.core.values import Array, digest
from foldviz.io.arrays.stored import as_array
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry
from foldviz.io.tables.images import image_stamps
from foldviz.models.description import CLASSES, LOGITS, PROBES, TOKENS, Description
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.in_memory import load
from foldviz.models.pretrained.kinds import CAUSAL, CLASSIFIER
from foldviz.models.pretrained.network import ANSWER, TransformerNetwork
from foldviz.models.pretrained.observation import PARTS, Observation
from foldviz.models.pretrained.poolings import DESCRIPTIONS, EVERY_TOKEN, LAST, MARKED, POOLINGS
from foldviz.models.saved import THUMBNAILS

# Raise this when the same model and texts come to be captured differently.
CAPTURE_VERSION = 4


def observation_for(
    source: Checkpoint,
    pooling: str | None,
    chat: bool,
    parts: Sequence[str] = (),
    layers: Sequence[str] = (),
) -> Observation:
    if pooling not in (None, *POOLINGS):
        raise unknown("pooling", pooling, POOLINGS)
    for part in set(parts) - set(PARTS):
        raise unknown("part", part, PARTS)
    today = date.today().isoformat() if source.prints_the_date(chat) else None
    return Observation(
        pooling or "", chat, today, parts=tuple(parts), layers=tuple(layers), checks_parts=True
    )


def open_transformer(
    source: Checkpoint,
    texts: Array,
    asked: Observation,
    pins: Sequence[str] = (),
    places: Array | None = None,
    folder: Path | None = None,
) -> TransformerNetwork:
    """Capture every layer, unless the cache has them; then the model is not even loaded. `places`
    and `folder` are as in the network."""
    stamps = folder and image_stamps([folder / name for name in texts])
    key = digest("transformer", CAPTURE_VERSION, source.version, asked, texts, stamps, folder)
    entry = Entry.for_key(key).fill(partial(_plan, source, texts, asked, places, folder))
    facts = entry.facts()
    answers = entry.layer(ANSWER)
    tokens = None
    outputs = facts["outputs"]
    kind = LOGITS if facts["independent"] else CLASSES
    if facts["kind"] == CAUSAL:
        key = digest(key, list(pins))
        logits = Entry.for_key(key).fill(partial(_plan_logits, source, answers, pins))
        answers = logits.layer(ANSWER)
        kind = TOKENS
        outputs = logits.facts()["names"]
        tokens = logits.facts()["tokens"]
    elif facts["kind"] != CLASSIFIER:
        kind = PROBES
    how = replace(asked, pooling=facts["pooling"])
    widths = {name: entry.layer(name).shape[1] for name in facts["layers"]}
    title = f"image {facts['kind']}" if folder else facts["kind"]
    steps = "stages" if "stage0" in widths else "blocks"
    size = f"{facts['blocks']} {steps} × {max(widths.values())}"
    notes = list(facts["notes"])
    if today := asked.date:
        notes.append(
            f"The chat template prints the date, {today}, so other days give other numbers."
        )
    description = Description(
        key,
        f"{title}, {size}, {DESCRIPTIONS[how.pooling]}",
        widths,
        tuple(outputs),
        kind,
        (*notes, *source.notes()),
        reads_marks=how.pooling in (MARKED, EVERY_TOKEN),
        takes_images=folder is not None,
    )
    return TransformerNetwork(
        description,
        source,
        how,
        texts,
        entry,
        np.array(answers),
        tokens,
        places,
        str(folder) if folder else None,
    )


def _plan(
    source: Checkpoint, texts: Array, asked: Observation, places: Array | None, folder: Path | None
) -> Plan:
    loaded = load(source)
    from foldviz.models.pretrained import feeds, passes
    from foldviz.models.pretrained.checking import check_images, check_texts
    from foldviz.models.pretrained.places import missing_parts, watched_places
    from foldviz.models.pretrained.tokens import tokenize

    how = replace(asked, pooling=asked.pooling or loaded.default_pooling)
    notes = loaded.notes
    feed: feeds.Feed
    if folder is not None:
        feed = feeds.ImageFeed(
            loaded, [folder / name for name in texts], how, np.arange(len(texts))
        )
        check_images(loaded, feed)
    else:
        with reading(source.name, "a model of texts"):
            feed = feeds.TextFeed(loaded, tokenize(loaded, texts.tolist(), how), how)
            pooled = how if places is None else replace(how, pooling=LAST)
            check_texts(loaded, texts.tolist(), feed.tokens, pooled)
        notes = notes + feed.tokens.notes

    def on_inputs(inputs: Array) -> dict[str, Array]:
        batch = feed.batch(inputs)
        layers, answer = passes.capture(
            loaded, batch if places is None else feeds.every_token(batch, places[0, 1])
        )
        arrays = {name: as_array(layer) for name, layer in (layers | {ANSWER: answer}).items()}
        if isinstance(feed, feeds.ImageFeed):
            arrays[THUMBNAILS] = feed.thumbnails
        return arrays

    def run(rows: Array) -> dict[str, Array]:
        inputs = rows if places is None else np.unique(places[rows, 0])
        parts = loaded.room.fit(lambda: [on_inputs(some) for some in loaded.room.split(inputs)])
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    batches = feed.batches
    if places is not None:
        starts = np.searchsorted(places[:, 0], np.arange(len(texts) + 1))
        batches = [
            np.concatenate([np.arange(starts[at], starts[at + 1]) for at in some])
            for some in batches
        ]
    config = loaded.core.config
    labels = config.id2label if loaded.kind == CLASSIFIER else {}
    problem = getattr(config, "problem_type", None)
    facts = {
        "kind": loaded.kind,
        "pooling": how.pooling,
        "layers": list(watched_places(loaded, how)),
        "blocks": len(loaded.stack.blocks),
        "outputs": _told_apart([labels[at] for at in sorted(labels)]),
        "independent": len(labels) == 1 or problem in ("multi_label_classification", "regression"),
        "notes": notes + missing_parts(loaded, how),
    }
    return Plan([rows for rows in batches if len(rows)], run, facts, "Capturing layers")


def _told_apart(names: list[str]) -> list[str]:
    """Repeated class names get their number: ImageNet has a crane that is a bird, and one that
    is not."""
    counts = Counter(names)
    return [f"{name}#{at}" if counts[name] > 1 else name for at, name in enumerate(names)]


def _plan_logits(source: Checkpoint, last_states: Array, pins: Sequence[str]) -> Plan:
    loaded = load(source)
    from foldviz.models.pretrained.vocabulary import plan_logits

    return plan_logits(loaded, ANSWER, last_states, pins)
