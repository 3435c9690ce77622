import json
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import foldviz
from foldviz import InputError
from foldviz.core.locations import MODELS
from foldviz.scene.build import build_scene
from foldviz.scene.opening import view_of
from foldviz.view import Bookmark, Camera, Patch

VERSION_1 = Path(__file__).parent / "version1.foldviz"


def test_a_reopened_study_gives_the_same_numbers_and_picture_with_its_source_gone(tmp_path):
    folder = shutil.copytree(MODELS / "ring", tmp_path / "source")
    study = foldviz.open(folder)
    study.view = replace(
        view_of(study), patch=Patch(setting=(1.0,)), selection=(3, 5), camera=Camera(40, 5)
    )
    study.bookmarks = (Bookmark("<b>mine</b>", study.view),)
    foldviz.save(study, tmp_path / "a.foldviz")
    shutil.rmtree(folder)
    again = foldviz.open(tmp_path / "a.foldviz")
    assert (again.view, again.bookmarks, again.audit()) == (
        study.view,
        study.bookmarks,
        study.audit(),
    )
    assert np.array_equal(
        build_scene(again, again.view).points, build_scene(study, study.view).points
    )
    assert np.array_equal(
        again.patch("hidden2", "country").curve, study.patch("hidden2", "country").curve
    )
    assert str(tmp_path).encode() not in (tmp_path / "a.foldviz").read_bytes()
    foldviz.save(again, tmp_path / "a.foldviz")
    assert foldviz.open(tmp_path / "a.foldviz").accuracies == study.accuracies


def test_a_transformer_is_saved_by_reference(tmp_path):
    study = foldviz.open("hf:sentence-transformers/all-MiniLM-L6-v2", data="example:reviews")
    foldviz.save(study, tmp_path / "a.foldviz")
    first, second = (
        one.patch("block5", "sentiment", tau=[1]).curve
        for one in (study, foldviz.open(tmp_path / "a.foldviz"))
    )
    assert (
        second == pytest.approx(first, abs=1e-4) and (tmp_path / "a.foldviz").stat().st_size < 1e7
    )


def test_a_file_of_format_1_still_opens_whole():
    study = foldviz.open(VERSION_1)
    saved = dict(study.store.measurements)
    cell = study.audit().cell("input", "inside")
    assert (cell.verdict, cell.shape.name, study.use("input", "inside").verdict) == (
        "hidden",
        "fold",
        "used",
    )
    assert study.evidence("input", "inside").ladder["quadratic"].value > 0.95
    assert study.store.measurements.keys() == saved.keys(), (
        "the saved results must be found, not redone"
    )
    assert "an earlier foldviz" in study.notes[-1]
    assert study.rows.texts[0] == "point 0" and study.bookmarks[0].name == "patched"
    assert len(build_scene(study, study.bookmarks[0].view).selected) == 2


@pytest.mark.parametrize(
    ("damage", "said"), [("cut", "damaged"), ("flip", "damaged"), ("newer", "newer foldviz")]
)
def test_damaged_and_newer_files_get_a_message(tmp_path, damage, said):
    content, path = bytearray(VERSION_1.read_bytes()), tmp_path / "a.foldviz"
    content[content.index(b"layers/") + 400] ^= damage == "flip"
    path.write_bytes(content[: len(content) // 2] if damage == "cut" else content)
    if damage == "newer":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("manifest.json", json.dumps({"format": 99}))
    with pytest.raises(InputError, match=said):
        foldviz.open(path)


def test_a_process_killed_while_saving_leaves_the_old_file_whole(tmp_path):
    path = shutil.copy(VERSION_1, tmp_path / "a.foldviz")
    script = (
        "import foldviz, os, sys; from foldviz.core.progress import listening; study = "
        "foldviz.open('fold')\n"
        "with listening(lambda _: os._exit(9)): foldviz.save(study, sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == VERSION_1.read_bytes()
