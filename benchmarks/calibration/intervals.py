"""How often 95% intervals cover a known truth."""

from statistics import NormalDist

import numpy as np

from foldviz.core.scoring.metrics import AUC, R_SQUARED

# Held-out groups, rows in each, and the share of positives.
DESIGNS = ((8, 30, 0.5), (12, 10, 0.5), (40, 5, 0.5), (80, 1, 0.5), (600, 1, 0.02), (1500, 1, 0.5))


def _noise(rng, groups, heavy):
    draw = (lambda n: rng.standard_t(5, n) * 0.6**0.5) if heavy else rng.standard_normal
    return 0.8 * draw(groups.max() + 1)[groups] + 0.6 * draw(len(groups))


def coverages(seed, trials=400):
    """For each design, metric and size of effect, with normal and with heavy tails in turn."""
    rng = np.random.default_rng(seed)
    for count, each, share in DESIGNS:
        groups, many = np.repeat(np.arange(count), each), np.arange(400_000)
        labels = (groups < share * count) * 1.0
        for shift in (0.7, 1.8, 3.0):
            heavy_truth = AUC.score(_noise(rng, many, True) + shift * (many % 2), many % 2)
            truths = NormalDist().cdf(shift / 2**0.5), heavy_truth
            hits = []
            for trial in range(trials):
                found = AUC.estimate(
                    _noise(rng, groups, trial % 2) + shift * labels, labels, groups
                )
                hits.append(found.low <= truths[trial % 2] <= found.high)
            yield f"AUC {truths[0]:.2f}, {count} × {each}, {share:.0%} positive", np.mean(hits)
        for truth in (0.3, 0.9) if share == 0.5 else ():
            hits = []
            for trial in range(trials):
                signal = truth**0.5 * _noise(rng, groups, False)
                number = signal + (1 - truth) ** 0.5 * _noise(rng, groups, trial % 2)
                found = R_SQUARED.estimate(signal, number, groups)
                hits.append(found.low <= truth <= found.high)
            yield f"R² {truth}, {count} × {each}", np.mean(hits)
