"""What a probe's score should be set against, and what else could explain it."""

from dataclasses import replace

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array
from foldviz.numerics.probes.basis import fit_basis
from foldviz.numerics.probes.grid import probe_layer
from foldviz.numerics.probes.linear import fit_linear
from foldviz.numerics.probes.sample import FEWEST_ROWS, Sample


def shuffled_aucs(sample: Sample) -> tuple[float, float]:
    """The linear and MLP probes' held-out AUC when the labels are shuffled."""
    shuffled = replace(sample, labels=np.random.default_rng(0).permutation(sample.labels, axis=1))
    probes = probe_layer(shuffled)[0]
    labels = shuffled.y[sample.test]
    return auc(probes.linear, labels), auc(probes.nonlinear, labels)


def bag_of_words_scores(sample: Sample, texts: Array) -> Array | None:
    """Held-out scores from which words occur, with no model at all; None if no word does."""
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression

    if not any(text.strip() for text in texts[sample.seen]):
        return None
    words = CountVectorizer(binary=True, token_pattern=r"\w+|[^\w\s]", max_features=50_000)
    probe = LogisticRegression(solver="newton-cg")  # few steps on wide, sparse counts
    probe.fit(words.fit_transform(texts[sample.seen]), sample.y[sample.seen])
    return probe.decision_function(words.transform(texts[sample.test]))


def gated_aucs(sample: Sample, gates: Array) -> Array:
    """For each of `gates` (gates, rows), the linear AUC within its two values, averaged:
    (gates, 2), on validation and on held-out rows. NaN where a side has too few rows."""
    if not len(gates):
        return np.zeros((0, 2))
    rotated = fit_basis(sample.x[sample.train]).rotate(sample.x)
    targets = np.array(
        [np.where(gate == side, sample.y, np.nan) for gate in gates for side in (0, 1)]
    )
    scores = fit_linear(rotated[sample.train], targets[:, sample.train])[0] @ rotated.T
    aucs = np.array(
        [
            [auc(row[part], labels[part]) for part in (sample.validation, sample.test)]
            for row, labels in zip(scores, targets, strict=True)
        ]
    )
    aucs[np.minimum((targets == 0).sum(1), (targets == 1).sum(1)) < FEWEST_ROWS] = np.nan
    return aucs.reshape(-1, 2, 2).mean(1)
