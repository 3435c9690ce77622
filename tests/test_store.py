"""Results on disk answer only the question that they were made for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import foldviz
from foldviz.audit.verdicts import judge
from foldviz.core.variables.numeric import Numeric
from foldviz.io.cache import archive
from foldviz.io.cache.archive import read_cached, write_cached
from foldviz.questions.cells import probed
from foldviz.study import Study
from tests.planting import planted, study_of


def test_a_column_that_is_no_feature_still_keys_the_results(tmp_path):
    days = np.arange(700) % 7
    angles = 2 * np.pi * days / 7
    noise = 0.1 * np.random.default_rng(0).standard_normal((700, 4))
    np.save(tmp_path / "x.npy", noise + np.c_[np.cos(angles), np.sin(angles), np.zeros((700, 2))])
    for names in ("abcdefg", "tuvwxyz"):
        table = pd.DataFrame({"y": noise[:, 2] > 0, "day": np.array(list(names))[days]})
        table.to_csv(tmp_path / "labels.csv", index=False)
        study = foldviz.open(tmp_path / "x.npy", data=tmp_path / "labels.csv", features="y")
        assert set(study.class_ring("x", "day").order) == set(names)


def test_every_part_of_the_rows_is_in_the_key(fold):
    rows, (first, *rest) = fold.rows, fold.rows.features
    variants = [
        rows,
        replace(rows, seed=1),
        replace(rows, features=(Numeric(first.name, first.values, first.column), *rest)),
        replace(rows, features=(replace(first, present="cat"), *rest)),
    ]
    keys = [Study("a", fold.network, one).key for one in variants]
    assert len(set(keys)) == len(variants) and keys[0] == foldviz.open("fold").key


def test_another_install_of_a_library_forgets_the_results(tmp_path, monkeypatch):
    write_cached(tmp_path / "result", 1)
    (tmp_path / "a_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(archive, "_LIBRARIES", (*archive._LIBRARIES, "a_library"))
    assert read_cached(tmp_path / "result") == 1
    monkeypatch.setattr(archive, "code_version", archive.code_version.__wrapped__)
    assert read_cached(tmp_path / "result") is None


@pytest.mark.parametrize(
    ("old", "new"), [(b"(90000,)", b"(10000,)"), (b"\x07" * 4, b"\x07\x06" * 2)]
)
def test_a_damaged_result_is_forgotten(tmp_path, old, new):
    path = tmp_path / "result"
    write_cached(path, np.full(90_000, 7, np.uint8))
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert read_cached(path) is None


def test_a_result_in_anothers_place_is_forgotten(tmp_path):
    write_cached(tmp_path / "a", 1)
    assert read_cached((tmp_path / "a").rename(tmp_path / "b")) is None


def test_a_new_feature_is_the_only_one_that_is_measured(fold):
    before = fold.audit()
    extended = fold.with_feature("first rows", range(500))
    held = set(extended.store.measurements)
    after = extended.audit()
    assert all('"first rows"' in key for key in set(extended.store.measurements) - held)
    assert [cell for cell in after.cells if cell.feature != "first rows"] == list(before.cells)


def test_a_verdict_allows_for_the_cells_that_there_are_now():
    found = probed(study_of(*planted("linear", 0, 4, 200)), "layer", "y").contrast
    assert judge(found, 1).verdict == "linear" != judge(found, 10**14).verdict
