"""A small network that learns addition modulo a prime. Nothing tells it what shape to use."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.progress import report
from foldviz.core.values import Array
from foldviz.lab.model_folder import check_training, new_folder, write_head
from foldviz.models.mlp import Mlp
from foldviz.version import __version__

ADDER = "adder"
PRIME = 59  # the modulus; its 3,481 pairs are few enough to train on in one batch
_EMBEDDING = 7  # dimensions for each number; a circle takes two, so there is room for only a few
_WIDTH = 128  # hidden units; more would fit more easily, but train more slowly
_STEPS = 3000  # full batches; such a network generalises only some time after it fits
_RATE = 0.01  # AdamW's at the start; high, since a full batch has no sampling noise
_DECAY = 1.0  # strong weight decay favours the general rule over memorising the pairs
_TRAINED_ON = 0.7  # the share of pairs; the rest show whether it learned the rule


def train_adder(seed: int, out: Path, overwrite: bool = False) -> dict[str, Any]:
    """Returns the card. The model's `input` is the learned embeddings of a and b, side by side."""
    import pyarrow
    from pyarrow import parquet

    check_training(seed, out, overwrite)
    pairs = np.column_stack(np.divmod(np.arange(PRIME**2), PRIME))
    sums = pairs.sum(1) % PRIME
    is_trained = np.random.default_rng(seed).random(PRIME**2) < _TRAINED_ON
    embedding, mlp = _fit(pairs[is_trained], sums[is_trained], seed)
    inputs = embedding[pairs].reshape(len(pairs), -1)
    is_right = mlp.run(inputs).argmax(1) == sums
    card = {
        "task": f"a + b modulo {PRIME}",
        "classes": [str(number) for number in range(PRIME)],
        "seed": seed,
        "activation": mlp.activation,
        "versions": {"foldviz": __version__, "torch": version("torch")},
        "held_out_rows": int(np.sum(~is_trained)),
        "accuracy": {"sum": round(float(is_right[~is_trained].mean()), 4)},
    }
    columns = {"text": [f"{a} + {b}" for a, b in pairs], "a": pairs[:, 0], "b": pairs[:, 1]}
    columns |= {"sum": sums, "split": np.where(is_trained, "train", "test"), "input": list(inputs)}
    with new_folder(out) as folder:
        write_head(folder, mlp, card)
        parquet.write_table(pyarrow.table(columns), folder / "rows.parquet")
    return card


def _fit(pairs: Array, sums: Array, seed: int) -> tuple[Array, Mlp]:
    import torch
    from threadpoolctl import threadpool_limits

    with torch.random.fork_rng([]), threadpool_limits(1):
        torch.manual_seed(seed)
        embedding = torch.nn.Embedding(PRIME, _EMBEDDING)
        hidden = torch.nn.Linear(2 * _EMBEDDING, _WIDTH)
        last = torch.nn.Linear(_WIDTH, PRIME)
        model = torch.nn.Sequential(embedding, torch.nn.Flatten(), hidden, torch.nn.ReLU(), last)
        adam = torch.optim.AdamW(model.parameters(), _RATE, (0.9, 0.98), weight_decay=_DECAY)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(adam, _STEPS, _RATE / 10)
        x, y = torch.tensor(pairs), torch.tensor(sums)
        for step in range(_STEPS):
            adam.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            adam.step()
            schedule.step()
            report("Training the adder", step, _STEPS)
    table, *parts = (parameter.detach().numpy() for parameter in model.parameters())
    return table, Mlp(tuple(parts[::2]), tuple(parts[1::2]))
