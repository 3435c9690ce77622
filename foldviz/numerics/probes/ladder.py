"""The probe ladder: read-outs of rising power, each fitted on training rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import Array
from foldviz.io.splits import stratified_sample
from foldviz.numerics.probes.basis import Basis, fit_basis
from foldviz.numerics.probes.grid import linear_scores, probe_layer
from foldviz.numerics.probes.linear import fit_linear
from foldviz.numerics.probes.losses import Loss, logistic, squared, squared_hinge
from foldviz.numerics.probes.sample import Sample
from foldviz.numerics.probes.trimmed import trimmed_probe, trimmings

QUADRATIC_DIMENSIONS = 64  # their products already make over 2,000 terms
_SVM_ROWS = 4000  # the kernel matrix grows as the square of this


@dataclass(frozen=True)
class LadderInputs:
    """A one-feature binary sample, and what several rungs share. Rungs score at least the
    held-out rows, which come last."""

    sample: Sample

    @cached_property
    def basis(self) -> Basis:
        return fit_basis(self.sample.x[self.sample.train])

    @cached_property
    def rotated(self) -> Array:
        return self.basis.rotate(self.sample.x)

    @cached_property
    def white(self) -> Array:
        shrinkage = min(0.5, (self.basis.rank / self.basis.fitted_rows) ** 2)
        return self.rotated * self.basis.whitening(shrinkage)

    @cached_property
    def standard(self) -> Array:
        train = self.sample.x[self.sample.train]
        live = self.basis.rotation.any(axis=1)
        return (self.sample.x - self.basis.mean)[:, live] / train[:, live].std(0)


def _penalised(inputs: LadderInputs, loss: Loss, penalty: float) -> Array:
    sample = inputs.sample
    weights, _ = fit_linear(
        inputs.rotated[sample.seen], sample.labels[:, sample.seen], penalty, loss, 1e-9, 200
    )
    return inputs.rotated @ weights[0]


def _lda(inputs: LadderInputs) -> Array:
    x = inputs.rotated[inputs.sample.train]
    y = inputs.sample.y[inputs.sample.train]
    return inputs.rotated @ ((x[y == 1].mean(0) - x[y == 0].mean(0)) / inputs.basis.variances)


def _trimmed(inputs: LadderInputs) -> Array | None:
    probe = trimmed_probe(inputs.white, inputs.sample, trimmings(inputs.white, inputs.sample.train))
    return None if probe is None else inputs.white @ probe.direction


def _radial(inputs: LadderInputs) -> Array:
    radius = np.linalg.norm(inputs.sample.x - inputs.basis.mean, axis=1)
    train = inputs.sample.train
    return radius if auc(radius[train], inputs.sample.y[train]) > 0.5 else -radius


def _squared_activations(inputs: LadderInputs) -> Array:
    return linear_scores(replace(inputs.sample, x=np.square(inputs.standard)))[0]


def _quadratic(inputs: LadderInputs) -> Array:
    """On all products of the widest whitened directions, at the best of three strengths."""
    sample = inputs.sample
    z = inputs.white[:, :QUADRATIC_DIMENSIONS]
    axes = z.T.copy()  # one row an axis, so that each product is of whole rows
    terms = np.vstack([axes, *(axes[at] * axes[at:] for at in range(len(axes)))]).T
    terms -= terms[sample.train].mean(0)
    terms /= terms[sample.train].std(0) + 1e-6
    targets = np.tile(sample.y[sample.train], (3, 1))
    weights, _ = fit_linear(terms[sample.train], targets, np.array([1, 30, 1000.0]), most_steps=30)
    part = sample.validation
    return max(weights @ terms.T, key=lambda scores: auc(scores[part], sample.y[part]))


def _rbf_svm(inputs: LadderInputs) -> Array:
    from sklearn.svm import SVC

    sample = inputs.sample
    y = sample.y[sample.seen]
    rows = stratified_sample(np.arange(len(y)), y[:, None], _SVM_ROWS)
    fitted = inputs.standard[rows]

    def kernel(x: Array) -> Array:  # one matrix product, where libsvm would loop
        squares = np.square(x).sum(1)[:, None] + np.square(fitted).sum(1) - 2 * x @ fitted.T
        return np.exp(-squares / x.shape[1])

    machine = SVC(kernel="precomputed").fit(kernel(fitted), y[rows])
    return machine.decision_function(kernel(inputs.standard[sample.test]))


def _mlp(inputs: LadderInputs) -> Array:
    return probe_layer(inputs.sample)[0].nonlinear


type Rung = Callable[[LadderInputs], Array | None]
LINEAR_RUNGS: dict[str, Rung] = {
    **{
        f"logistic, C = {c:g}": partial(_penalised, loss=logistic, penalty=1 / c)
        for c in (0.01, 1, 100)
    },
    "linear SVM": partial(_penalised, loss=squared_hinge, penalty=1),
    "ridge": partial(_penalised, loss=squared, penalty=1),
    "LDA": _lda,
    "trimmed linear": _trimmed,
}
RUNGS: dict[str, Rung] = LINEAR_RUNGS | {
    "norm": lambda inputs: np.linalg.norm(inputs.sample.x, axis=1),
    "radial": _radial,
    "squared activations": _squared_activations,
    "quadratic": _quadratic,
    "RBF SVM": _rbf_svm,
    "MLP": _mlp,
}


def held_out_scores(inputs: LadderInputs, rung: str) -> Array | None:
    """None where a rung does not apply, as when trimming would cut one class more."""
    scores = RUNGS[rung](inputs) if inputs.basis.rank else None
    if scores is None:
        return None
    held_out = len(inputs.sample.y) - inputs.sample.validation.stop
    return scores[-held_out:]


def folds(sample: Sample, count: int = 5) -> list[Sample]:
    """Stratified folds of all the rows that keep groups together."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    grouped = len(np.unique(sample.groups)) < len(sample.y)
    kind = StratifiedGroupKFold if grouped else StratifiedKFold
    splitter = kind(count, shuffle=True, random_state=0)
    groups = sample.groups if grouped else None
    parts = [test for _, test in splitter.split(sample.x, sample.y, groups)]
    turns = (parts[at:] + parts[:at] for at in range(count))
    return [
        sample.regrouped(np.concatenate(rest), validation, test)
        for test, validation, *rest in turns
    ]
