import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz.io.arrays.duplicates import Duplicates
from tests.planting import study_of


def twin_numbers(*layers):
    duplicates = Duplicates()
    for layer in layers:
        duplicates.add(layer)
    return duplicates.numbers()


@pytest.mark.parametrize("width", [16, 768])
def test_a_coin_flipped_for_each_set_of_near_copies_is_not_found(width):
    rng = np.random.default_rng(0)
    source = rng.permutation(np.repeat(np.arange(200), 15))
    layer = rng.standard_normal((200, width))[source] + 0.02 * rng.standard_normal((3000, width))
    study = study_of(layer, rng.integers(2, size=200)[source])
    assert study.audit().cells[0].verdict == "not found" and "2,800 rows repeat" in study.notes[0]


@given(st.integers(2, 2000), st.integers(1, 12), st.integers(0, 99))
def test_independent_rows_are_nobodys_copies(rows, width, seed):
    layer = np.random.default_rng(seed).standard_normal((rows, width))
    assert len(np.unique(twin_numbers(layer))) >= rows - 1


def test_copies_must_be_close_in_every_layer_and_a_few_clusters_are_a_code():
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((2000, 16))
    many, few = (rng.standard_normal((count, 16))[np.arange(2000) % count] for count in (100, 12))
    assert np.array_equal(twin_numbers(many + 0.01 * noise), np.arange(2000) % 100)
    assert np.array_equal(twin_numbers(many, noise), np.arange(2000))
    assert np.array_equal(twin_numbers(few + 0.01 * noise), np.arange(2000))


def test_tight_clumps_that_are_the_labels_own_patterns_are_no_copies():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=(3000, 6))
    layer = labels @ rng.standard_normal((6, 32)) + 0.02 * rng.standard_normal((3000, 32))
    study = foldviz.from_arrays(layer, dict(zip("abcdef", labels.T, strict=True)))
    assert not study.notes and {cell.verdict for cell in study.audit().cells} == {"linear"}
