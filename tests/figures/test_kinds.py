"""When each kind of figure applies."""

import numpy as np
import pytest

import foldviz
from foldviz.core.errors import InputError
from foldviz.figures import conditions
from foldviz.figures.kinds import (
    CHART_KINDS,
    FIGURES,
    PICTURES,
    SECOND_MODEL,
    check_applies,
    is_offered,
    make_chart,
)
from foldviz.scene.opening import view_of
from tests.planting import planted, study_of


def offered(study, view):
    return [kind for kind in (*PICTURES, *CHART_KINDS) if is_offered(study, view, kind)]


def test_every_condition_that_is_named_exists():
    named = {name for kind in FIGURES.values() for name in (*kind.needs, *kind.suits)}
    assert all(callable(getattr(conditions, name)) for name in named - {SECOND_MODEL})


@pytest.mark.parametrize("shape", ["fold", "ring"])
def test_whatever_is_offered_can_be_made(shape):
    study = study_of(*planted(shape, 0, 6, 1500))
    view = view_of(study)
    kinds = offered(study, view)
    assert "candidates" in kinds and "patch" not in kinds
    assert ("harmonics" in kinds) == (shape == "ring")
    for kind in kinds:
        make_chart(study, view, kind)


def test_rows_with_no_labels_offer_only_their_picture():
    study = foldviz.from_arrays(np.random.default_rng(0).standard_normal((50, 4)))
    assert offered(study, view_of(study)) == ["view"]


@pytest.mark.parametrize("kind", ["harmonics", "compare", "positions", "frequencies"])
def test_python_and_the_command_line_give_the_same_reason(fold, tmp_path, run, kind):
    with pytest.raises(InputError) as reason:
        check_applies(fold, view_of(fold, "hidden2", "country"), kind)
    with pytest.raises(InputError) as in_python:
        foldviz.figure(fold, tmp_path / "a.png", kind, "hidden2", "country")
    cell = ("--layer=hidden2", "--feature=country")
    status, _, said = run("figure", "fold", *cell, "--kind", kind, "-o", tmp_path / "a.png")
    assert status and str(reason.value) == str(in_python.value) and str(reason.value) in said
