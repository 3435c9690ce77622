import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldviz.numerics.linking import linking_number, measure_link
from tests.planting import study_of, two_clouds


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("number", range(5))
def test_torus_links_are_exact(number, noise):
    assert measure_link(*two_clouds(number, 11, noise=noise)).number == number


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", ["blobs", "arcs", "shells", "touching", "shuffled"])
@pytest.mark.parametrize("seed", range(3))
def test_anything_else_is_declined_with_a_reason(name, seed, noise):
    found = measure_link(*two_clouds(name, seed, noise=noise))
    assert found.number is None and found.reason


@given(st.integers(0, 10_000))
def test_any_two_polygons_give_an_integer_that_a_mirror_negates(seed):
    first, second = np.random.default_rng(seed).standard_normal((2, 7, 3))
    found = linking_number(first, second)
    assert found == pytest.approx(round(found), abs=1e-6)
    assert linking_number(second, first) == pytest.approx(found, abs=1e-6)
    assert linking_number(-first, -second) == pytest.approx(-found, abs=1e-6)


@pytest.mark.parametrize(("name", "number"), [(0, 0), (2, 2), ("blobs", None), ("shuffled", None)])
def test_a_study_finds_the_three_axes_itself(name, number):
    points, labels = two_clouds(name, 3, rows=5000)
    rng = np.random.default_rng(0)
    layer = (
        np.hstack([points, rng.standard_normal((5000, 13))])
        @ np.linalg.qr(rng.standard_normal((16, 16)))[0]
    )
    assert study_of(layer, labels).link("layer", "y").linking_number == number
