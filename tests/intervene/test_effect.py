"""The share of a real effect, and its interval."""

import numpy as np
import pytest

from foldviz.intervene.effect import gains, is_positive, share_recovered


def test_the_base_scores_0_and_the_source_1_whatever_is_added_to_every_logit():
    base, source = np.random.default_rng(0).standard_normal((2, 30, 5))
    start, end = (
        np.exp(logits) / np.exp(logits).sum(1, keepdims=True) for logits in (base, source)
    )
    versions = np.array([base + 3, (base + source) / 2, source])
    real = gains(end - start, base, source)
    shares = [
        share_recovered(one, real, np.arange(30)) for one in gains(end - start, base, versions)
    ]
    assert [share.value for share in shares] == pytest.approx([0, 0.5, 1], abs=1e-9)


@pytest.mark.parametrize("size", [1, 8])
def test_intervals_cover_the_truth_when_pairs_come_in_groups(size):
    rng = np.random.default_rng(0)
    groups = np.arange(40 * size) // size
    covered = []
    for _ in range(400):
        real, gained = [[1], [0.6]] + rng.standard_normal((2, 40))[:, groups]
        share = share_recovered(gained, real, groups)
        covered.append(share.low <= 0.6 <= share.high)
    assert 0.92 < np.mean(covered) < 0.98


def test_one_pair_shows_nothing():
    one = np.ones(1)
    assert not is_positive(one, np.zeros(1, int))
    assert np.isnan(share_recovered(one, one, np.zeros(1, int)).low)
