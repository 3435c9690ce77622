"""One small set of activations, texts and labels, for tests of the file readers."""

import numpy as np
import pandas as pd

ROWS = 60
X = np.random.default_rng(0).standard_normal((ROWS, 6)).astype(np.float32)
Y = (X[:, 0] > 0).astype(int)
FRAME = pd.DataFrame(
    {
        "text": [f"café number {at}, it’s open" for at in range(ROWS)],
        "animal": [("bird", "cat", "dog")[at % 3] for at in range(ROWS)],
        "good": Y,
    }
)


def features(rows):
    return {feature.name: feature.values.tolist() for feature in rows.features}


def said(study_or_rows):
    return " ".join(study_or_rows.notes)
