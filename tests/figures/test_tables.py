import numpy as np
import pandas as pd
import pytest

import foldviz
from foldviz.models.encoder import DEFAULT_ENCODER

# A small layer, so that exports are quick.
X = np.random.default_rng(0).standard_normal((300, 5))
# A number that the layer's first unit carries, with one value missing.
AGE = np.where(np.arange(300) == 3, np.nan, (40 + 12 * X[:, 0]).round(2))


@pytest.mark.parametrize(
    ("feature", "header", "expected"),
    [
        ("age", "age", AGE),
        ("sex", "sex=1", X[:, 1] <= 0),
        ("flag", "flag", X[:, 2] > 0),
        ("row", "row_", X[:, 3] > 0),
    ],
)
def test_a_views_csv_holds_what_its_headers_say(tmp_path, feature, header, expected):
    labels = {"age": AGE, "sex": 1 + (X[:, 1] > 0), "flag": X[:, 2] > 0, "row": X[:, 3] > 0}
    study = foldviz.from_arrays(X, labels, features=list(labels))
    foldviz.figure(study, tmp_path / "view.csv", layer="layer", feature=feature)
    table = pd.read_csv(tmp_path / "view.csv")
    assert table["row"].tolist() == list(range(300))
    np.testing.assert_allclose(table[header], expected.astype(float))


def test_the_probe_of_a_number_is_not_called_a_logit(tmp_path):
    texts = [f"film number {at}" for at in range(300)]
    pd.DataFrame({"text": texts, "age": AGE, "flag": X[:, 2] > 0}).to_csv(
        tmp_path / "data.csv", index=False
    )
    study = foldviz.open(f"hf:{DEFAULT_ENCODER}", data=tmp_path / "data.csv", numeric="age")
    foldviz.export_rows(study, range(300), tmp_path / "rows.csv")
    table = pd.read_csv(tmp_path / "rows.csv")
    assert list(table)[-2:] == ["z_score:age (probe)", "logit:flag (probe)"]
    np.testing.assert_allclose(table["age"], AGE)
