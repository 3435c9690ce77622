import numpy as np
import pytest

import foldviz
from foldviz.find.hidden.sectors import sector_flaw


def clusters_at(centres):
    rng = np.random.default_rng(0)
    members = rng.integers(len(centres), size=3000)
    points = np.array(centres, float)[members] + 0.08 * rng.standard_normal((3000, 2))
    return points, (points.prod(1) > 0).astype(float)


@pytest.mark.parametrize(
    "centres",
    [
        [(1, 1), (-2, 0.6), (-0.5, -1.7), (0.7, -0.7)],
        [(x * size, y * size) for x in (-1, 1) for y in (-1, 1) for size in (0.6, 1.6)],
    ],
    ids=["four uneven corners", "a pattern of eight"],
)
def test_an_xor_may_be_uneven_or_in_pieces(centres):
    assert sector_flaw(*clusters_at(centres), 2) is None


def test_scattered_clusters_are_no_xor_though_their_signs_agree():
    centres = [(1, 1), (2.5, 0.4), (-2, 0.6), (-0.4, 2), (-0.5, -1.7), (0.7, -0.7)]
    assert "scattered" in sector_flaw(*clusters_at(centres), 2)


def test_rare_classes_do_not_share_a_plane_by_luck():
    rng = np.random.default_rng(0)
    layer = rng.standard_normal((500, 4))
    for _ in range(15):
        labels = {
            "y": layer[:, 0] * layer[:, 1] > 0,
            "junk": rng.choice(list("abcdefghijklmnopq"), 500),
        }
        found = foldviz.from_arrays(layer, labels).diagnose("layer", "y")
        assert found.shape.name == "xor" and not found.shares_plane_with
