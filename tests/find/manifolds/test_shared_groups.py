"""Neighbouring values that share texts have means that err together."""

import numpy as np
import pytest

import foldviz


def texts(seed, is_ragged, signal=0.0, count=120, quirks=0.0, bend=0.0):
    random = np.random.default_rng(seed)
    drift = random.standard_normal((count, 40, 16)).cumsum(1) * 0.4 * (seed % 2)
    x = 2 * random.standard_normal((count, 1, 16)) + random.standard_normal((count, 40, 16)) + drift
    x[..., 0] += signal * np.linspace(-1, 1, 40)
    x[..., 1] += bend * np.linspace(-1, 1, 40) ** 2
    x += quirks * random.standard_normal((40, 16))
    x *= (np.arange(40) < random.integers(8 if is_ragged else 40, 41, (count, 1)))[..., None]
    clock = (random.integers(40, size=(count, 1)) + np.arange(40)) % 40
    return foldviz.from_arrays(x, {"clock": clock}, pooling="tokens")


@pytest.mark.parametrize("is_ragged", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_what_the_texts_alone_explain_is_not_found(seed, is_ragged):
    study = texts(seed, is_ragged)
    assert {study.geometry("layer", name).kind for name in ("position", "clock")} == {"not found"}


@pytest.mark.parametrize("is_ragged", [False, True])
def test_a_real_line_is_still_found(is_ragged):
    assert texts(0, is_ragged, 3).geometry("layer", "position").kind == "line"


@pytest.mark.parametrize("seed", [1, 3, 5, 7])
def test_drift_within_texts_adds_no_order_and_no_bend(seed):
    def kind(is_ragged, **planted):
        return texts(seed, is_ragged, **planted).geometry("layer", "position").kind

    assert kind(False, quirks=0.4) == kind(True, quirks=1) == "clusters"
    assert kind(True, signal=4) == "line"
    assert kind(True, signal=6, bend=5) == "curve"


@pytest.mark.parametrize("closes", [True, False])
def test_drift_within_texts_does_not_open_a_loop(closes):
    def kind(seed):
        random, angles = np.random.default_rng(seed), np.arange(30) * np.pi / (15 if closes else 25)
        drift = random.standard_normal((40, 30, 3)).cumsum(1) @ random.standard_normal((3, 64))
        x = random.standard_normal((40, 30, 64)) + 0.15 * drift
        x[..., :2] += 4 * np.column_stack([np.cos(angles), np.sin(angles)])
        study = foldviz.from_arrays(x, {"coin": random.integers(2, size=40)}, pooling="tokens")
        return study.geometry("layer", "position").kind

    kinds = [kind(seed) for seed in range(20)]
    right, wrong = ("loop", "curve") if closes else ("curve", "loop")
    assert kinds.count(right) >= 12 and wrong not in kinds
