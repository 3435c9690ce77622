"""Variables with a known shape, planted in real activations."""

import numpy as np

import foldviz
from benchmarks.calibration.backgrounds import BACKGROUNDS

NO_ORDER = "no order"


def _circle(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


# Each takes places from 0 to 1, and gives the points.
SHAPES = {
    "line": ("line", lambda t, rng: t[:, None] ** rng.uniform(0.7, 1.4)),
    "arc": ("curve", lambda t, rng: _circle(t * rng.uniform(0.4, 0.75))),
    "horseshoe": (
        "curve",
        lambda t, rng: np.exp(
            -(((t[:, None] - np.linspace(-0.3, 1.3, 24)) / rng.uniform(0.15, 0.4)) ** 2)
        ),
    ),
    "loop": ("loop", lambda t, rng: _circle(t) * (1, rng.uniform(0.6, 1))),
    "double loop": (
        "loop",
        lambda t, rng: np.hstack([rng.uniform(0, 0.8) * _circle(t), _circle(2 * t)]),
    ),
    "helix": (
        "helix",
        lambda t, rng: np.column_stack(
            [_circle(t * rng.uniform(2.5, len(t) / 5)), rng.uniform(2, 5) * t]
        ),
    ),
    "simplex": ("clusters", lambda t, rng: np.eye(len(t))),
}


def planted_variable(name, seed):
    """7 to 100 values on 600 to 3,000 rows, with 5% to 30% of the variance."""
    rng = np.random.default_rng(seed)
    counts = {"helix": (24, 40, 100), "double loop": (12, 24, 59), "simplex": (7, 12, 24)}
    count, rows = rng.choice(counts.get(name, (7, 12, 24, 59, 100))), rng.choice([600, 1500, 3000])
    layer = BACKGROUNDS[seed % 5]()
    layer, values = layer[rng.permutation(len(layer))[:rows]], rng.integers(count, size=rows)
    points = SHAPES[name][1](np.arange(count) / count, rng)
    points = points - points.mean(0)
    points *= np.sqrt(rng.uniform(0.05, 0.3) * layer.var(0).sum() / points.var(0).sum())
    axes = np.linalg.qr(rng.standard_normal((layer.shape[1], points.shape[1])))[0]
    return (layer + points[values] @ axes.T).astype(np.float32), values, rng


def kind_of(layer, values):
    return foldviz.from_arrays({"layer": layer}, {"v": values}).geometry("layer", "v").kind


def planted(name):
    return lambda seed: (SHAPES[name][0], kind_of(*planted_variable(name, seed)[:2]))


def shuffled(as_names):
    """The values of a real shape are swapped about, or real words are given made-up classes."""

    def case(seed):
        layer, values, rng = planted_variable(list(SHAPES)[seed % 7], seed)
        values = rng.permutation(values.max() + 1)[values]
        if as_names:
            words = BACKGROUNDS[seed % 2]()
            chosen = rng.permutation(1000)[: rng.choice([7, 12, 20])]
            rows = np.flatnonzero(np.isin(np.arange(len(words)) % 1000, chosen))
            layer, values = words[rows], [f"word {row % 1000}" for row in rows]
        kind = kind_of(layer, values)
        return NO_ORDER, NO_ORDER if kind in ("clusters", "not found") else kind

    return case


CASES = {
    **{name: (planted(name), 60) for name in SHAPES},
    "shuffled values": (shuffled(False), 200),
    "random words as classes": (shuffled(True), 100),
}
