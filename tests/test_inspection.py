"""One row in detail, and what sets a group apart."""

import numpy as np
import pytest


def test_a_row_has_its_labels_and_its_neighbours_in_order(fold, run):
    status, found, _ = run("inspect", "fold", "--layer=hidden2", "--rows=17", "--json")
    layer, near = fold.activations("hidden2"), found["neighbours"]
    assert status == 0 and found["text"] == fold.rows.texts[17] and "country" in found["labels"]
    apart = np.sort(np.linalg.norm(layer - layer[17], axis=1))[1:11]
    assert [one["distance"] for one in near] == pytest.approx(apart, rel=1e-4)


def test_a_group_is_told_by_its_word_and_its_label(fold):
    rows = [at for at, text in enumerate(fold.rows.texts) if "Peru" in text]
    names = [one.name for one in fold.inspect("hidden2", rows).traits]
    assert names[0] == "the word “peru”" and "country" in names


@pytest.mark.parametrize("count", [2, 3, 10, 100, 3000])
def test_nothing_sets_random_rows_apart(fold, count):
    groups = (
        np.random.default_rng(seed).choice(len(fold.rows), count, False) for seed in range(10)
    )
    assert sum(bool(fold.inspect("hidden2", rows).traits) for rows in groups) <= 1
