import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.io.tables.table import read_table
from tests.samples import FRAME, ROWS, X, Y, said

COLUMNS = [["good"], ["animal"], ["text"], ["text", "animal"], ["animal", "good"], list(FRAME)]


@pytest.mark.parametrize("columns", COLUMNS, ids="+".join)
@pytest.mark.parametrize("header", [True, False])
@given(expected=st.integers(12, 58), extra=st.sampled_from([-1, 0, 1]), order=st.randoms())
def test_labels_never_shift(tmp_path_factory, columns, header, expected, extra, order):
    frame = FRAME.iloc[order.sample(range(ROWS), expected + extra)][columns]
    path = tmp_path_factory.mktemp("labels") / "y.tsv"
    frame.to_csv(path, sep="\t", header=header, index=False)
    lone_class = not header and (frame.iloc[:, -1] == frame.iloc[0, -1]).sum() == 1
    if lone_class:  # it reads as a header, as the next test shows
        return
    if extra:
        with pytest.raises(InputError, match=f"{expected} vectors.* {expected + extra} label rows"):
            read_table(path, expected)
    else:
        found = [column.tolist() for column in read_table(path, expected).values()]
        assert found == frame.astype(str).T.to_numpy().tolist()


def test_a_first_label_that_could_be_a_header_is_not_guessed(tmp_path):
    (tmp_path / "y.txt").write_text("\n".join(["fish", *FRAME.animal[1:]]))
    with pytest.raises(InputError, match="header 'fish'. If that line is a row, add a header"):
        read_table(tmp_path / "y.txt", ROWS)


@pytest.mark.parametrize("at", [0, 7, ROWS - 1])
@pytest.mark.parametrize("token", ["\n", "a\nb"])
def test_a_line_break_as_a_token(tmp_path, at, token):
    tokens = [token if row == at else f"w{row}" for row in range(ROWS)]
    (tmp_path / "metadata.tsv").write_text("".join(f"{one}\n" for one in tokens))
    with pytest.raises(InputError, match=f"{ROWS} vectors.* (59|61) label rows.*line break"):
        read_table(tmp_path / "metadata.tsv", ROWS)


def test_a_blank_line_is_a_missing_label_but_not_at_the_end(tmp_path):
    (tmp_path / "y.txt").write_text("\n1\n0\n\n1\n0\n\n")
    assert read_table(tmp_path / "y.txt", 6)["label"].tolist() == ["", "1", "0", "", "1", "0"]
    with pytest.raises(InputError, match="7 vectors"):
        read_table(tmp_path / "y.txt", 7)


def test_a_missing_or_repeated_header_costs_no_row_and_adds_none(tmp_path):
    FRAME.to_csv(tmp_path / "bare.csv", header=False, index=False)
    assert len(read_table(tmp_path / "bare.csv")["label1"]) == ROWS
    (tmp_path / "twice.csv").write_text(FRAME.to_csv(index=False) * 2, encoding="utf-8")
    assert read_table(tmp_path / "twice.csv")["good"].tolist() == [*map(str, Y)] * 2


@pytest.mark.parametrize("separator", [",", " ", "\t"])
def test_r_leaves_its_row_names_out_of_the_header(tmp_path, separator):
    lines = [['"animal"', '"good"']]
    lines += [[f'"{at + 1}"', f'"{FRAME.animal[at]}"', str(Y[at])] for at in range(ROWS)]
    (tmp_path / "y.txt").write_text("\n".join(map(separator.join, lines)))
    study = foldviz.from_arrays(X, tmp_path / "y.txt")
    assert np.array_equal(study.rows.feature("good").values, Y) and "index" in said(study)


def test_a_series_with_its_index(tmp_path):
    pd.Series(Y).to_csv(tmp_path / "y.csv")
    (feature,) = foldviz.from_arrays(X, tmp_path / "y.csv").rows.features
    assert np.array_equal(feature.values, Y)
