"""Transformers: patching against nnsight, and capture against plain encoding."""

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import foldviz
from benchmarks.timing import Row, seconds
from foldviz.intervene.answers import whole_logits
from foldviz.intervene.point import PatchPoint
from foldviz.models.encoder import DEFAULT_ENCODER
from foldviz.models.pretrained.in_memory import load

GPT2 = "openai-community/gpt2"
TEXT = "The committee met on Tuesday to discuss the budget, and after a long debate they"


def table_of(texts):
    path = Path(os.environ["FOLDVIZ_CACHE"]) / "texts.csv"
    pd.DataFrame({"text": texts}).to_csv(path, index=False)
    return path


def patch():
    """The last of 16 tokens, after block 8. Both sides read the eight likeliest next tokens."""
    from nnsight import TransformersModel

    network = foldviz.open(f"hf:{GPT2}", data=table_of([TEXT]), device="cpu").network
    peer = TransformersModel(GPT2, task="text-generation", device_map="cpu", dispatch=True)
    whole, row = replace(network, tokens=None), np.zeros(1, int)
    for count, target in ((1, 4), (32, 20)):
        changes = np.random.default_rng(0).standard_normal((count, 1, 768), np.float32)

        def theirs(changes=changes):
            with torch.no_grad(), peer.trace([TEXT] * len(changes)):
                peer.transformer.h[8].output[:, -1] += torch.tensor(changes[:, 0])
                logits = peer.lm_head.output[:, -1].save()
            return logits[:, network.tokens].numpy()

        timed = []
        for threads in (1, os.cpu_count()):
            torch.set_num_threads(threads)
            timed.append(seconds(theirs, 5))
        baseline, expected = min(timed, key=lambda one: one[0])
        (ours, found), (everything, _) = (
            seconds(partial(one.resume, "block8", row, partial(np.add, changes)), 9)
            for one in (network, whole)
        )
        assert np.allclose(found[:, 0], expected, atol=0.01)
        name = f"GPT-2: {'one patch' if count == 1 else 'a sweep of 32'}"
        yield Row(
            name,
            1000 * ours,
            1000 * baseline,
            target,
            "ms",
            f"{baseline / everything:.1f}x with the whole vocabulary",
        )


def steer():
    """A sweep of 32 at a marked word, the 14th of 16 tokens, after block 3; all logits."""
    from nnsight import TransformersModel

    marked = TEXT.replace("long", "[[long]]")
    study = foldviz.open(f"hf:{GPT2}", data=table_of([marked]), pooling="marked", device="cpu")
    peer = TransformersModel(GPT2, task="text-generation", device_map="cpu", dispatch=True)
    changes = np.random.default_rng(0).standard_normal((32, 1, 768), np.float32)

    def theirs():
        with torch.no_grad(), peer.trace([TEXT] * len(changes)):
            peer.transformer.h[3].output[:, -3] += torch.tensor(changes[:, 0])
            logits = peer.lm_head.output[:, -1].save()
        return logits.numpy()

    torch.set_num_threads(os.cpu_count())
    baseline, expected = seconds(theirs, 5)
    point = PatchPoint(study.network, "block3")
    ours, found = seconds(lambda: whole_logits(point, np.zeros(1, int), changes), 5)
    assert np.allclose(found[:, 0], expected, atol=0.01)
    yield Row("GPT-2: a sweep of 32 at a marked word", 1000 * ours, 1000 * baseline, 8, "ms")


def encoding():
    texts = foldviz.open("fold").rows.texts.tolist()
    source = f"hf:{DEFAULT_ENCODER}"
    # Both sides start with the model loaded.
    model = load(
        foldviz.open(source, data=table_of(["warm"]), device="cpu").network.checkpoint
    ).model
    plain, _ = seconds(lambda: model.encode(texts))
    path = table_of(texts)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["FOLDVIZ_CACHE"] = folder
        first, second = (
            seconds(lambda: foldviz.open(source, data=path, device="cpu"))[0] for _ in range(2)
        )
    yield Row(f"Capturing every layer of {len(texts):,} texts", first, plain, 1 / 1.1)
    yield Row("Opening them again", second, plain, 50)
