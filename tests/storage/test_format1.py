"""Studies that release 0.2.0 saved, beside what it said of them."""

import json
import shutil
from pathlib import Path

import pytest

import foldviz
from foldviz.core.scoring.scores import auc
from foldviz.questions.axes import typed
from foldviz.scene.build import build_scene
from tests import tiny
from tests.storage.recorded import agree, check_results

SAVED = Path(__file__).parent / "format1"


def check(study, expected):
    held = set(study.store.measurements)
    check_results(study, expected)
    points = [build_scene(study, one.view).points[:5].tolist() for one in study.bookmarks]
    assert agree(points, expected["points"])
    # 0.2.0 never saved principal components.
    now = {key for key in study.store.measurements if key in held or "principal comp" not in key}
    assert now == held, "the saved results must be found, not redone"
    assert [one.name for one in study.bookmarks] == ["mine", "plain"]
    assert (study.view.camera.azimuth, study.view.selection) == (40, (3, 5)) and study.view.twin


@pytest.mark.parametrize("name", ["head", "arrays", "transformer"])
def test_it_opens_whole_and_again_once_saved_anew(tmp_path, name):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    study = foldviz.open(SAVED / f"{name}.foldviz")
    check(study, expected)
    foldviz.save(study, tmp_path / "again.foldviz")
    check(foldviz.open(tmp_path / "again.foldviz"), expected)


def test_its_shapes_read_new_rows():
    study = foldviz.open(SAVED / "arrays.foldviz")
    for cell in study.audit().hidden:
        scores = cell.shape.predict(study.activations(cell.layer))
        assert auc(scores, study.rows.feature(cell.feature).classes) > 0.9, cell


def test_its_transformer_is_found_and_pooled_as_it_was(tmp_path):
    tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "llama")
    study = foldviz.open(shutil.copy(SAVED / "transformer.foldviz", tmp_path))
    again = typed(study, study.rows.texts[7]).activations("block1")[0]
    assert again == pytest.approx(study.activations("block1")[7], abs=1e-4)
