"""Each name against what looks most like it."""

import numpy as np
import pytest

from benchmarks.calibration import hidden_shapes
from benchmarks.calibration.audits import planted_in
from foldviz.numerics.clusters import find_clusters, without_other_features
from foldviz.numerics.neighbours import largest_pieces
from tests.planting import cell_of, planted_points


def named(draw, rows, seed=0):
    rng = np.random.default_rng(seed)
    points, labels = draw(rng, rows)
    layer = planted_in(rng.standard_normal((rows, 32)), points, rng, 0.2)
    return str(cell_of(layer, labels).shape)


@pytest.mark.parametrize("seed", range(3))
def test_a_link_in_few_rows_is_no_xor(seed):
    assert named(hidden_shapes.hopf_link, 600, seed) == "link, linking number 1"


@pytest.mark.parametrize(
    ("draw", "shape"),
    [
        (hidden_shapes.open_hooks, "unnamed"),
        (hidden_shapes.smooth_xor, "xor"),
        (hidden_shapes.xor_with_offsets, "xor"),
        (hidden_shapes.nested_circles, "shell"),
        (hidden_shapes.steep_vee, "fold"),
        (hidden_shapes.chequered_sphere, "unnamed"),
    ],
)
def test_a_shape_is_told_from_its_impostor(draw, shape):
    assert named(draw, 3000) == shape


def test_a_third_axis_joins_the_quadrants_of_a_link_but_not_of_an_xor():
    rng = np.random.default_rng(0)
    points, labels = hidden_shapes.hopf_link(rng, 1000)
    assert min(largest_pieces(points, labels)) > 0.9
    points[:, 0] = rng.permutation(points[:, 0])
    assert min(largest_pieces(points, labels)) < 0.6


def test_a_link_is_found_among_rows_that_repeat_their_words():
    rng = np.random.default_rng(0)
    words = rng.standard_normal((600, 160))[np.arange(3000) % 600]
    points, labels = planted_points("link", rng, 3000, 2)
    layer = planted_in(words + 0.3 * rng.standard_normal(words.shape), points, rng, 0.02)
    assert cell_of(layer, labels).shape.linking_number == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_smooth_circle_is_no_set_of_clusters(seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, 900)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    assert find_clusters(points, 1.0 * (np.sin(2 * angles) > 0), np.eye(2)) is None


def test_clusters_that_another_feature_doubles_count_once():
    centres = np.random.default_rng(0).standard_normal((12, 3))
    shares = np.arange(12) % 2.0
    doubled = np.column_stack([np.tile(centres, (2, 1)), np.repeat([0, 2], 12)])
    assert without_other_features(doubled, np.tile(shares, 2))[0].shape == (12, 3)
    assert without_other_features(centres, shares)[0].shape == (12, 3)
