"""The audit, the bootstrap, and how time and memory grow."""

import os
import subprocess
import sys
import tempfile
import threading
import warnings
from pathlib import Path

import numpy as np
import psutil
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import foldviz
from benchmarks.timing import Row, seconds
from foldviz.core.scoring.bootstrap import resampled_scores
from foldviz.core.scoring.scores import auc
from foldviz.questions.cells import probed
from foldviz.study import Study

PUZZLE = Path(os.environ.get("FOLDVIZ_PUZZLE") or Path(__file__).parents[2] / "shared" / "puzzle")


def scikit_learn_loop(study):
    test, found = study.rows.split.test, []
    train = np.setdiff1d(np.arange(len(study.rows)), test)
    for layer in study.layers:
        x = np.asarray(study.activations(layer), np.float32)
        x = StandardScaler().fit(x[train]).transform(x)
        for y in (feature.values for feature in study.rows.features):
            probes = LogisticRegression(), MLPClassifier((64,), early_stopping=True, random_state=0)
            found.append(
                [
                    roc_auc_score(
                        y[test], probe.fit(x[train], y[train]).predict_proba(x[test])[:, 1]
                    )
                    for probe in probes
                ]
            )
    return np.array(found)


def our_grid(study):
    labels = [feature.values[study.rows.split.test] for feature in study.rows.features]
    probes = (
        probed(study, layer, name).probes for layer in study.layers for name in study.features
    )
    pairs = zip(probes, labels * len(study.layers), strict=True)
    return np.array([(auc(one.linear, y), auc(one.nonlinear, y)) for one, y in pairs])


def cold(opened):
    network = opened.network
    return Study("", type(network)(network.description, network.mlp, network.inputs), opened.rows)


def best_loop(opened):
    warnings.simplefilter("ignore")
    loops = []
    for threads in (1, None):
        with threadpool_limits(threads):
            loops.append(seconds(lambda: scikit_learn_loop(cold(opened))))
    return min(loops, key=lambda timed: timed[0])


def audit():
    for source in [PUZZLE] * PUZZLE.is_dir() + ["superposition"]:
        opened = foldviz.open(source)
        loop, theirs = best_loop(opened)
        grid, ours = seconds(lambda opened=opened: our_grid(cold(opened)), 3)
        worst = f"worst cell {np.min(ours - theirs):+.3f}"
        yield Row(f"AUC grid, {opened.name}", grid, loop, 20, remark=worst)
        whole, _ = seconds(lambda opened=opened: cold(opened).audit(), 3)
        yield Row(f"Whole audit, {opened.name}", whole, loop, 4)


def heads():
    """Ten heads, trained afresh."""
    recipes = ("fold", "xor", "shell", "ring", "superposition", "link", *["fold"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        for seed, recipe in enumerate(recipes, 7000):
            opened = foldviz.train(recipe, Path(folder, str(seed)), seed)
            whole, found = seconds(lambda opened=opened: cold(opened).audit(), 2)
            shapes = ", ".join(cell.shape.name for cell in found.hidden)
            yield Row(
                f"Whole audit, a new {recipe}", whole, best_loop(opened)[0], 10, remark=shapes
            )


def busy():
    opened, others = foldviz.open("fold"), []
    quiet, _ = seconds(lambda: cold(opened).audit(), 3)
    try:
        for count, slower in ((1, 1.3), (2, 2.5)):
            others.append(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            beside, _ = seconds(lambda: cold(opened).audit(), 3)
            yield Row(f"An audit beside {count} busy, against alone", beside, quiet, 1 / slower)
    finally:
        for other in others:
            other.kill()


def bootstrap():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=1500)
    scores = labels + rng.standard_normal(1500)
    loop, theirs = seconds(
        lambda: [
            roc_auc_score(labels[at], scores[at]) for at in rng.integers(1500, size=(2000, 1500))
        ]
    )
    ours, found = seconds(lambda: resampled_scores(scores[None], labels, np.arange(1500)), 5)
    assert np.allclose(*(np.percentile(one, [2.5, 97.5]) for one in (found, theirs)), atol=0.005)
    yield Row("2,000 bootstrap resamples", ours, loop, 30)


def private_bytes():
    memory = psutil.Process().memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def scale():
    """13 layers of 768 units with a strong, a weak, a folded and an absent feature."""
    times = {}
    for count in (10_000, 100_000):
        rng = np.random.default_rng(0)
        labels, layer = (
            rng.integers(2, size=(4, count)),
            rng.standard_normal((count, 768), np.float32),
        )
        layer[:, :3] += (labels[:3] * [[4], [1], [4]]).T
        layer[:, 2] *= rng.choice([-1, 1], count)
        with tempfile.TemporaryDirectory() as folder:
            path, size = Path(folder) / "layers.npz", layer.nbytes
            np.savez(
                path,
                **{f"block{at}": layer for at in range(13)},
                **dict(zip("abcd", labels, strict=True)),
            )
            del layer
            peaks, done = [private_bytes()], threading.Event()

            def watch(peaks=peaks, done=done):
                while not done.wait(0.005):
                    peaks.append(private_bytes())

            threading.Thread(target=watch).start()
            times[count], _ = seconds(lambda path=path: foldviz.open(path).audit())
            done.set()
    yield Row(
        "Private memory, 100,000 × 768 × 13, against one layer",
        (max(peaks) - peaks[0]) / 1e6,
        size / 1e6,
        1 / 4,
        "MB",
    )
    yield Row("Auditing 100,000 rows, against 10,000", times[100_000], times[10_000], 1 / 10)
