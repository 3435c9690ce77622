import gc
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import foldviz
from foldviz import InputError
from foldviz.core.parallel import spread_over
from foldviz.questions.base_study import layer_sample
from foldviz.scene.build import build_scene
from foldviz.view import Axes, View
from tests.planting import cell_of, planted, study_of


@pytest.mark.parametrize(("rows", "width"), [(100, 8), (200, 4096), (500, 384), (1000, 32)])
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_never_a_finding(rows, width, seed):
    rng = np.random.default_rng(seed)
    labels = {name: rng.integers(2, size=rows) for name in "abc"}
    audit = foldviz.from_arrays(rng.standard_normal((rows, width)), labels).audit()
    assert {cell.verdict for cell in audit.cells} == {"not found"}


def test_a_linear_feature_stays_linear_when_rows_are_about_as_many_as_units():
    layer, labels = planted("linear", 0, width=384, rows=500)
    assert cell_of(layer, labels).verdict == "linear"


def test_a_linear_feature_under_loud_shared_noise_is_not_hidden():
    layer, labels = planted("linear", 0, width=16, rows=3000)
    assert (
        cell_of(layer + 300 * np.random.default_rng(1).standard_normal((3000, 1)), labels).verdict
        == "linear"
    )


@pytest.mark.parametrize("shape", ["linear", "fold"])
def test_rescaling_and_reordering_change_nothing(shape):
    layer, labels = planted(shape, 1, width=16, rows=3000)
    rng = np.random.default_rng(0)
    first = cell_of(layer, labels)
    order = rng.permutation(3000)
    changed = (layer * 10 ** rng.uniform(-3, 3, 16))[order][:, rng.permutation(16)]
    second = cell_of(np.column_stack([changed, 1000 * rng.standard_normal(3000)]), labels[order])
    assert (second.verdict, second.shape) == (first.verdict, first.shape)
    assert second.nonlinear_auc == pytest.approx(first.nonlinear_auc, abs=0.01)


def test_degenerate_layers_are_marked():
    labels = np.arange(400) % 2
    single = np.zeros((400, 5))
    single[:, 2] = labels + 0.1 * np.random.default_rng(0).random(400)
    study = foldviz.from_arrays(
        {"zero": np.zeros((400, 5)), "same": np.full((400, 5), 3.3), "one": single}, {"y": labels}
    )
    assert [(cell.verdict, cell.note) for cell in study.audit().cells] == [
        ("not found", "The layer is constant.")
    ] * 2 + [("linear", None)]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_numbers_that_are_not_finite_are_named(bad):
    layer = np.ones((50, 3))
    layer[17, 1] = bad
    with pytest.raises(InputError, match="'layer' .* row 17"):
        study_of(layer, np.arange(50) % 2)


@pytest.mark.parametrize(
    ("count", "verdict"), [(1, "too few rows"), (19, "too few rows"), (20, "linear")]
)
def test_rare_classes(count, verdict):
    labels = np.arange(3000) < count
    assert (
        cell_of(
            np.random.default_rng(0).standard_normal((3000, 4)) + 9 * labels[:, None], labels
        ).verdict
        == verdict
    )


def test_numeric_features_are_scored_by_r_squared():
    layer = np.random.default_rng(0).standard_normal((3000, 8))
    straight, bent = (
        foldviz.from_arrays(layer, {"straight": layer[:, 0], "bent": np.abs(layer[:, 1])})
        .audit()
        .cells
    )
    assert (straight.verdict, straight.linear_auc, bent.verdict, bent.shape.name) == (
        "linear",
        None,
        "hidden",
        "fold",
    )
    assert straight.to_json()["linear_r2"] > 0.99 > 0.05 > bent.to_json()["linear_r2"]


def test_negations_split_by_row_are_named_as_a_leak_and_a_group_cures_it():
    rng = np.random.default_rng(0)
    city = np.arange(600) // 2
    layer = rng.standard_normal((300, 500))[city] + 0.1 * rng.standard_normal((600, 500))
    labels = np.arange(600) % 2
    leaking = cell_of(layer, labels)
    grouped = cell_of(layer, labels, group=city)
    assert leaking.linear_auc < 0.3 and "name a group" in leaking.note and not leaking.is_hidden
    assert (grouped.verdict, grouped.note) == ("not found", None)


def test_labels_that_only_follow_a_few_groups_are_no_finding():
    rng = np.random.default_rng(3)
    group = np.arange(2000) % 20
    layer = rng.standard_normal((20, 16))[group] + 0.2 * rng.standard_normal((2000, 16))
    assert cell_of(layer, group % 2, group=group).verdict in ("not found", "too few rows")


def test_a_plainly_trained_head_has_no_hidden_cell():
    assert {cell.verdict for cell in foldviz.open("plain").audit().cells} == {"linear"}


def test_power_tells_a_narrow_layer_from_a_wide_one():
    narrow, wide = (
        study_of(*planted("noise", 0, width, rows)).power("layer", "y")
        for width, rows in [(12, 4000), (300, 500)]
    )
    assert all(narrow.values()) and not (wide["ring"] or wide["link"])


def test_evidence_finds_a_gate_only_where_there_is_one():
    rng = np.random.default_rng(0)
    gate, other, label = rng.integers(2, size=(3, 3000))
    layer = np.column_stack([gate ^ label, gate, other]) + 0.2 * rng.standard_normal((3000, 3))
    study = foldviz.from_arrays(layer, {"label": label, "gate": gate, "other": other})
    assert study.evidence("layer", "label").gated_by == ("gate",)
    assert study.evidence("layer", "other").gated_by == ()
    assert study.cross_validate("layer", "label")["quadratic"].min() > 0.95


def test_two_models_differ_only_where_they_do():
    layer, labels = planted("linear", 0, 8, 2000)
    noise = np.random.default_rng(5).standard_normal(layer.shape)
    first, second = (
        foldviz.from_arrays({"same": layer, "other": other}, {"y": labels})
        for other in (layer, noise)
    )
    same, other = first.compare(second)
    assert same.linear.low == same.linear.high == 0 and other.linear.high < -0.4


def test_a_cluster_gives_the_same_audit_even_when_a_worker_dies():
    from distributed import LocalCluster

    def kill_a_busy_worker():
        while not (busy := [one for one in cluster.scheduler.workers.values() if one.processing]):
            time.sleep(0.005)
        time.sleep(0.1)
        psutil.Process(busy[0].pid).kill()
        return len(busy[0].processing)

    layers = {name: planted(name, 0, 16, 3000)[0] for name in ("fold", "xor", "ring", "linear")}
    labels = {"y": planted("fold", 0, 16, 3000)[1]}
    here = foldviz.from_arrays(layers, labels).audit()
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        spread_over(scheduler=cluster.scheduler_address),
        ThreadPoolExecutor(1) as thread,
    ):
        interrupted_jobs = thread.submit(kill_a_busy_worker)
        there = foldviz.from_arrays(layers, labels).audit()
    assert interrupted_jobs.result() > 0
    assert [(cell.verdict, cell.shape) for cell in there.cells] == [
        (cell.verdict, cell.shape) for cell in here.cells
    ]
    assert [cell.nonlinear_auc for cell in there.cells] == pytest.approx(
        [cell.nonlinear_auc for cell in here.cells], abs=1e-3
    )


def test_the_zero_rows_of_a_sparse_layer_are_not_one_group():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=2000)
    layer = rng.random((2000, 40)) * (rng.random((2000, 40)) < 0.02)
    layer[:, 0] = labels * (rng.random(2000) < 0.8) * rng.random(2000)
    assert cell_of(layer, labels).verdict == "linear"


def test_a_hidden_feature_among_a_few_groups():
    layer, labels = planted("fold", 0, 8, 3000)
    assert cell_of(layer, labels, group=np.arange(3000) % 7).shape.name == "fold"


def test_a_number_that_grows_unevenly_along_one_direction_is_not_hidden():
    layer = np.random.default_rng(0).standard_normal((3000, 8))
    labels = {"steep": np.exp(1.5 * layer[:, 0]), "capped": np.minimum(layer[:, 0], -0.3)}
    assert not foldviz.from_arrays(layer, labels).audit().hidden


def test_a_layer_is_freed_as_soon_as_the_next_is_loaded():
    layer, labels = planted("ring", 0, 16)
    study = foldviz.from_arrays({"first": layer, "second": layer}, labels)
    study.audit(layer="first")
    whitened = weakref.ref(layer_sample(study, "first").whitened)
    gc.disable()
    try:
        layer_sample(study, "second")
        assert whitened() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("seed", range(4))
def test_a_class_of_few_clumps_gets_a_split_that_holds_it_and_a_view_of_that_split(seed):
    rng = np.random.default_rng(seed)
    words = np.arange(60).repeat(15)
    layer = rng.standard_normal((60, 200))[words] + 0.25 * rng.standard_normal((900, 200))
    study = foldviz.from_arrays(layer, {"y": np.isin(words, rng.choice(60, 5, replace=False))})
    cell = study.audit().cells[0]
    assert "clumps" in cell.note and cell.linear is not None and cell.verdict != "linear"
    shown = build_scene(study, View("layer", "y", Axes("feature"))).rows
    assert set(np.bincount(words[shown])) == {0, 15}


def test_a_number_whose_high_half_misses_the_validation_rows_gets_a_verdict():
    rng = np.random.default_rng(0)
    z = rng.standard_normal((900, 4))
    number = np.abs(z[:, 0])
    part = rng.choice(["train", "train", "test"], 900).astype(object)
    part[np.flatnonzero(number < 0.5)[:120]] = "validation"
    study = foldviz.from_arrays(z, {"number": number}, split=part)
    diagnosis = study.diagnose("layer", "number")
    assert diagnosis.cell.is_hidden and not diagnosis.candidates
