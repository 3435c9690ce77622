"""Models that use a feature, or only seem to. Each case gives (the truth, the verdict)."""

import numpy as np
import torch

import foldviz
from benchmarks.calibration.audits import some_rows
from benchmarks.calibration.backgrounds import BACKGROUNDS


class Reader(torch.nn.Module):
    def __init__(self, axes, read):
        super().__init__()
        self.axes, self.read = torch.tensor(axes, dtype=torch.float32), read

    def forward(self, x):
        return self.read(*(x @ self.axes).T)[:, None]


def _case(truth, read, folded=False):
    """The layer holds the feature, a shortcut that agrees with it on 70 to 95% of rows, and an
    unrelated bit. Only the feature has a label."""

    def case(seed):
        rng = np.random.default_rng(seed)
        layer, _ = some_rows(rng, BACKGROUNDS[seed % 5], 2000)
        count, width = layer.shape
        feature, other = rng.choice([-1.0, 1.0], (2, count))
        shortcut = feature * np.where(rng.random(count) < rng.uniform(0.7, 0.95), 1, -1)
        if seed % 2:  # a graded shortcut
            shortcut = 0.7 * feature + rng.uniform(0.4, 0.9) * rng.standard_normal(count)
        shortcut = 0.3 * shortcut + rng.standard_normal(count) if folded else shortcut
        stored = (feature < 0) * 2 * rng.choice([-1, 1], count) if folded else feature
        points = np.column_stack([stored, shortcut, other]) + 0.2 * rng.standard_normal((count, 3))
        axes, scale = (
            np.linalg.qr(rng.standard_normal((width, 3)))[0],
            np.sqrt(0.02 * layer.var(0).sum()),
        )
        layer = (layer + (scale * points - layer @ axes) @ axes.T).astype(np.float32)
        model = torch.nn.Sequential(Reader(axes / scale, read))
        return truth, foldviz.from_module(model, layer, {"y": feature > 0}).use(
            "input", "y"
        ).verdict

    return case


CASES = {
    "reads it": (_case("used", lambda own, shortcut, other: 4 * own), 15),
    "reads it and more": (
        _case("used", lambda own, shortcut, other: 3 * own + 2 * other + shortcut),
        15,
    ),
    "reads its fold": (_case("used", lambda own, shortcut, other: 4 - 4 * own.abs(), True), 10),
    "reads the shortcut": (_case("unused", lambda own, shortcut, other: 4 * shortcut), 40),
    "reads it, not the fold": (
        _case("unused", lambda own, shortcut, other: 4 * shortcut, True),
        10,
    ),
    "reads another": (_case("unused", lambda own, shortcut, other: 4 * other), 10),
}
