"""Labels for each text, token, word or character, or for spans."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldviz.core.errors import InputError
from foldviz.io.rows.token_labels import token_columns
from foldviz.io.rows.tokenised import Tokenised

# [CLS] Anna sleep ##s [SEP]
ANNA = Tokenised(
    ["[CLS]", "Anna", "sleep", "##s", "[SEP]"],
    np.array([0, 1, 1, 1, 0], bool),
    "Anna sleeps",
    np.array([[0, 0], [0, 4], [5, 10], [10, 11], [11, 11]]),
)


def read(cell):
    column = token_columns({"y": cell if callable(cell) else [cell]}, [ANNA])["y"]
    return ["" if one != one else one for one in column.tolist()]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("news", ["news"] * 5),
        ([-100, 1, 0, 0, -100], ["", 1, 0, 0, ""]),
        ("[1 0 0]", ["", "1", "0", "0", ""]),
        ("['PER', 'O']", ["", "PER", "O", "O", ""]),
        ("PER O", ["", "PER", "O", "O", ""]),
        (list(range(11)), ["", 3, 9, 10, ""]),
        ([[0, 5, "PER"]], ["", "PER", "none", "none", ""]),
        ([{"start": 5, "end": 11}], ["", "no", "yes", "yes", ""]),
        (lambda text, tokens: [len(one) for one in tokens], [5, 4, 5, 3, 5]),
    ],
)
def test_each_way_to_give_them(cell, expected):
    assert read(cell) == expected


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ([1, 2, 3, 4], "row 0 .* 4 of them, for 5 tokens.* 2 words"),
        ([[0, 40, "x"]], "row 0 .* not within"),
        ([[0, 7, "x"], [6, 9, "y"]], "share a token"),
        ([["a", "b"]], "row 0 .*spans"),
    ],
)
def test_labels_that_do_not_line_up_name_the_row(cell, message):
    with pytest.raises(InputError, match=message):
        read(cell)


@given(st.text(max_size=30) | st.lists(st.integers(0, 3), max_size=12))
def test_any_cell_gives_a_label_a_token_or_a_message(cell):
    with suppress(InputError):
        assert len(read(cell)) == 5
