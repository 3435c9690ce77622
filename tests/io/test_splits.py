import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldviz import InputError
from foldviz.core.variables.binary import Binary
from foldviz.io.rows.roles import Roles
from foldviz.io.rows.rows import make_rows
from foldviz.io.splits import make_split, stratified_sample


def feature(values):
    return Binary("y", np.asarray(values, np.float32), "y")


def cells(values):
    return np.array(list(values), object)


@given(st.integers(30, 400), st.integers(1, 5), st.integers(0, 1000))
def test_parts_cover_the_rows_and_never_share_a_group(count, size, seed):
    groups = np.arange(count) // size
    split = make_split([feature(np.arange(count) % 3 == 0)], groups, seed=seed)
    parts = (split.train, split.validation, split.test)
    assert sorted(np.concatenate(parts)) == list(range(count))
    assert sum(len(set(groups[part])) for part in parts) == len(set(groups))


def test_a_rare_class_gets_its_share_of_every_part():
    labels = np.arange(10_000) >= 9950
    split = make_split([feature(labels)], np.arange(10_000))
    assert (labels[split.test].sum(), labels[split.validation].sum()) == (10, 6)


def test_duplicate_texts_stay_together_in_any_row_order():
    texts = [f"text {at % 100}" for at in range(300)]
    held_out = []
    for order in (texts, texts[::-1]):
        rows = make_rows({"text": cells(order)}, 300, Roles())
        held_out.append(set(rows.texts[rows.split.test]))
        assert not held_out[-1] & set(rows.texts[rows.split.train])
    assert held_out[0] == held_out[1]


def test_a_given_split_is_honoured_and_its_leak_named():
    table = {
        "text": cells(f"text {at % 95}" for at in range(100)),
        "split": cells(["train"] * 80 + ["test"] * 20),
    }
    rows = make_rows(table, 100, Roles())
    assert rows.split.test.tolist() == list(range(80, 100))
    assert min(rows.split.train.min(), rows.split.validation.min()) == 5
    assert "leaks: 5 training rows" in rows.notes[0]
    with pytest.raises(InputError, match="leaks"):
        make_rows(
            table | {"city": cells(str(at % 10) for at in range(100))}, 100, Roles(group="city")
        )


def test_a_sample_of_sorted_rows_keeps_the_rare_class_that_comes_last():
    labels = (np.arange(150_000) >= 149_960)[:, None].astype(float)
    rows = stratified_sample(np.arange(150_000), labels, 5000)
    assert (len(rows), labels[rows].sum()) == (5000, 40)
