import numpy as np
import pandas as pd
import pytest

import foldviz
from foldviz import InputError
from tests.samples import FRAME, ROWS, X, Y, said

INDEXES = {
    "sorted": np.arange(ROWS),
    "shuffled": np.random.default_rng(0).permutation(ROWS),
    "filtered": np.arange(ROWS) * 3 + 5,
    "names": [f"row{at}" for at in range(ROWS)],
}


def only_layer(study):
    (name,) = study.layers
    return study.activations(name)


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize("header", [True, False, [f"V{at + 1}" for at in range(6)]], ids=str)
def test_an_index_is_no_unit(tmp_path, index, header):
    pd.DataFrame(X, INDEXES[index]).to_csv(tmp_path / "x.csv", header=header)
    assert np.array_equal(only_layer(foldviz.open(tmp_path / "x.csv")), X)


def test_indexes_in_different_orders_are_refused(tmp_path):
    pd.DataFrame(X, INDEXES["shuffled"]).to_csv(tmp_path / "x.csv", header=False)
    FRAME.to_csv(tmp_path / "y.csv")
    with pytest.raises(InputError, match="different orders"):
        foldviz.open(tmp_path / "x.csv", data=tmp_path / "y.csv")


@pytest.mark.parametrize(
    "how",
    [
        {},
        {"fmt": "%14.9f"},
        {"header": "my layer"},
        {"delimiter": ",", "header": "a0,a1,a2,a3,a4,a5"},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", ["x.txt", "x.csv.gz", "x.tsv"])
def test_savetxt(tmp_path, how, name):
    np.savetxt(tmp_path / name, X, **how)
    assert only_layer(foldviz.open(tmp_path / name)) == pytest.approx(X, abs=1e-8)


def test_a_bare_last_column_of_labels_is_no_unit(tmp_path):
    np.savetxt(tmp_path / "x.txt", np.c_[X, Y])
    study = foldviz.open(tmp_path / "x.txt")
    assert np.array_equal(only_layer(study), X) and "Column 7" in said(study)
    assert np.array_equal(study.rows.feature("label").values, Y)


@pytest.mark.parametrize("prefix", ["", "unit_", "h"])
@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "json", "frame"])
def test_one_column_a_unit_beside_labels(tmp_path, prefix, suffix):
    frame = pd.DataFrame(X).add_prefix(prefix).join(FRAME).assign(q1=Y, q2=1 - Y)
    path = tmp_path / f"x.{suffix}"
    write = {"csv": lambda path: frame.to_csv(path, sep=";", decimal=","), "xlsx": frame.to_excel}
    if suffix == "frame":
        study = foldviz.from_arrays(frame)
    else:
        (write.get(suffix) or getattr(frame, f"to_{suffix}"))(path)
        study = foldviz.open(path)
    assert only_layer(study) == pytest.approx(X, abs=1e-8)
    assert study.features[-3:] == ["good", "q1", "q2"] and study.rows.text_column == "text"


@pytest.mark.parametrize(("cell", "message"), [("oops", "'oops'"), ("", "NaN in row 2")])
def test_a_bad_cell_among_units_is_refused(tmp_path, cell, message):
    frame = pd.DataFrame(X).astype(object)
    frame.iloc[2, 3] = cell
    frame.to_csv(tmp_path / "x.csv", header=False, index=False)
    with pytest.raises(InputError, match=message):
        foldviz.open(tmp_path / "x.csv")


def test_a_unit_with_spaces_between_its_thousands_is_still_a_unit(tmp_path):
    x = np.random.default_rng(0).standard_normal((60, 3)) * [1, 9000, 1]
    cells = [[f"{one:,.4f}".replace(",", "\xa0").replace(".", ",") for one in row] for row in x]
    lines = ["u0;u1;u2;good", *(";".join([*row, ("ja", "nein")[row[0] < "0"]]) for row in cells)]
    (tmp_path / "a.csv").write_text("\n".join(lines), "utf-8")
    study = foldviz.open(tmp_path / "a.csv")
    assert study.activations("u") == pytest.approx(x, abs=0.01)
    assert study.rows.feature("good").present == "ja"
