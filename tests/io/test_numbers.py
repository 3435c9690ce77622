import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.core.quantities.numbers import read_numbers, with_decimal_commas
from tests.samples import X, said


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "\u202f,", "'."])
@given(st.lists(st.integers(-(10**11), 10**11), min_size=1))
def test_thousands_separators(marks, cents):
    spelling = str.maketrans(",.", marks)
    numbers = {f"{one / 100:,.2f}".translate(spelling): one / 100 for one in cents}
    assert read_numbers(numbers) == numbers


def test_three_decimals_are_no_thousands():
    assert read_numbers(["1.234", "12.500"]) == {"1.234": 1.234, "12.500": 12.5}


@pytest.mark.parametrize("mark", ",.")
def test_a_number_with_two_readings_gets_a_message(mark):
    labels = {"size": ["987", *(f"{at}{mark}234" for at in range(1, 60))]}
    with pytest.raises(InputError, match="may mean .*234 or .*234"):
        foldviz.from_arrays(X, labels, numeric="size")
    assert "may mean" in said(foldviz.from_arrays(X, labels, text="none"))


@given(st.lists(st.from_regex(r"-?[0-9]{1,4}([,.][0-9]{1,4}){0,2}", fullmatch=True), min_size=1))
def test_the_quick_reading_of_decimal_commas_agrees_with_the_careful_one(cells):
    quick = with_decimal_commas(np.array(cells, object))
    assert quick is None or dict(zip(cells, quick, strict=True)) == read_numbers(cells)


def test_decimal_commas_are_read_at_once_only_beyond_doubt():
    assert with_decimal_commas(np.array(["0,5", "1,234"], object)).tolist() == [0.5, 1.234]
    assert with_decimal_commas(np.array(["5", "1,234"], object)) is None
