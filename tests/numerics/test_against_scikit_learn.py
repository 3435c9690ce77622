import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, LinearSVC

from foldviz.core.devices import Backend
from foldviz.core.scoring.bootstrap import resampled_scores
from foldviz.core.scoring.metrics import AUC
from foldviz.core.scoring.scores import auc
from foldviz.numerics.probes import basis, linear, mlp
from foldviz.numerics.probes.grid import probe_layer
from foldviz.numerics.probes.ladder import LadderInputs, held_out_scores
from foldviz.questions.base_study import layer_sample
from tests.planting import study_of


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(0)
    z = rng.standard_normal((4000, 10))
    labels = z[:, 0] + z[:, 1] ** 2 + 0.5 * rng.standard_normal(4000) > 1
    study = study_of(z @ (np.eye(10) + 0.2 * rng.standard_normal((10, 10))) + 3, labels)
    return layer_sample(study, "layer").sample


@pytest.mark.parametrize(
    ("rung", "steps", "tolerance"),
    [
        ("logistic, C = 0.01", [LogisticRegression(alpha=100)], 0.001),
        ("logistic, C = 1", [LogisticRegression()], 0.001),
        ("logistic, C = 100", [LogisticRegression(alpha=0.01)], 0.001),
        ("linear SVM", [LinearSVC()], 0.001),
        ("ridge", [RidgeClassifier()], 0.001),
        ("LDA", [LinearDiscriminantAnalysis()], 0.003),
        ("squared activations", [FunctionTransformer(np.square), LogisticRegression()], 0.005),
        ("quadratic", [PolynomialFeatures(), LogisticRegression(max_iter=500)], 0.005),
        ("RBF SVM", [SVC()], 0.005),
        (
            "MLP",
            [MLPClassifier((64,), early_stopping=True, random_state=0, learning_rate_init=0.01)],
            0.01,
        ),
    ],
)
def test_each_probe_agrees(sample, rung, steps, tolerance):
    peer = make_pipeline(StandardScaler(), *steps).fit(sample.x[sample.seen], sample.y[sample.seen])
    x = sample.x[sample.test]
    labels = sample.y[sample.test]
    theirs = peer.predict_proba(x)[:, 1] if rung == "MLP" else peer.decision_function(x)
    ours = held_out_scores(LadderInputs(sample), rung)
    assert auc(ours, labels) == pytest.approx(roc_auc_score(labels, theirs), abs=tolerance)


def test_the_torch_backend_gives_the_same_probes(sample, monkeypatch):
    (expected,) = probe_layer(sample)
    for module in (basis, linear, mlp):
        monkeypatch.setattr(module, "backend_for", lambda _: Backend("cpu"))
    (found,) = probe_layer(sample)
    assert found.linear == pytest.approx(expected.linear, abs=0.02)
    assert found.nonlinear_validation == pytest.approx(expected.nonlinear_validation, abs=0.005)


@given(st.lists(st.integers(0, 5), min_size=4, max_size=40))
def test_auc_counts_ties_as_scikit_learn_does(scores):
    labels = np.arange(len(scores)) % 2
    assert auc(np.array(scores), labels) == pytest.approx(roc_auc_score(labels, scores))


@pytest.mark.parametrize("copies", [1, 5])
def test_intervals_cover_the_truth_at_their_stated_rate(copies):
    rng = np.random.default_rng(0)
    truth = 0.76025
    covered = []
    groups = np.repeat(np.arange(200), copies)
    labels = (groups % 2).astype(float)
    for _ in range(200):
        scores = rng.standard_normal(200)[groups] + labels
        quick = AUC.estimate(scores, labels, groups)
        low, high = np.percentile(
            resampled_scores(scores[None], labels, groups, count=400), [2.5, 97.5]
        )
        covered.append((quick.low < truth < quick.high, low < truth < high))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)
