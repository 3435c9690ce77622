import shutil
from zipfile import ZipFile

import numpy as np
import pytest

import foldviz
from foldviz import InputError
from foldviz.questions.axes import typed
from foldviz.storage.places import NOT_THERE
from tests import tiny


@pytest.fixture
def saved(tmp_path):
    model = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "project" / "llama")
    foldviz.save(tiny.study_of(model), tmp_path / "project" / "llama.foldviz")
    return tmp_path / "project" / "llama.foldviz"


def runs(study):
    return np.allclose(typed(study, tiny.TEXTS[1]).outputs(), study.network.outputs()[1], atol=1e-4)


def test_a_study_holds_no_absolute_path_and_moves_with_its_model(tmp_path, saved):
    with ZipFile(saved) as archive:
        assert not any(tmp_path.name.encode() in archive.read(one) for one in archive.namelist())
    assert runs(foldviz.open(shutil.move(saved.parent, tmp_path / "moved") / saved.name))


def test_this_machine_finds_the_model_of_a_study_that_moved_alone(tmp_path, saved):
    assert runs(foldviz.open(shutil.move(saved, tmp_path / saved.name)))


def test_a_model_that_moved_is_asked_for(tmp_path, saved):
    model = shutil.move(saved.with_suffix(""), tmp_path / "elsewhere")
    lost = foldviz.open(saved)
    assert any(note.startswith(NOT_THERE) for note in lost.notes) and lost.layers
    with pytest.raises(InputError, match="--model"):
        runs(lost)
    found = foldviz.open(saved, model=model)
    assert runs(found) and not any(note.startswith(NOT_THERE) for note in found.notes)


def test_another_model_is_not_taken_for_it(tmp_path, saved):
    other = tiny.save(tiny.shaken(tiny.make("LlamaForCausalLM")), tmp_path / "other")
    with pytest.raises(InputError, match="does not give the activations"):
        runs(foldviz.open(saved, model=other))
