"""What is measured of a trained head, blind, on held-out rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core.scoring.scores import auc
from foldviz.core.values import plain
from foldviz.find.hidden.fold import one_axis_auc
from foldviz.numerics.frames import project
from foldviz.numerics.probes.ladder import LadderInputs, held_out_scores
from foldviz.numerics.probes.sample import Sample
from foldviz.questions.base_study import patch_point, target_logit
from foldviz.questions.cells import cell_sample
from foldviz.study import Study


def measure_feature(study: Study, layer: str, feature: str) -> dict[str, Any]:
    """AUCs, except the two accuracies. Null where a measure does not apply."""
    diagnosis = study.diagnose(layer, feature)
    index = study.features.index(feature)
    sample = cell_sample(study, layer, feature).sample.only(index).binary()
    cell = diagnosis.cell
    labels = sample.y[sample.test]

    def rungs(on: Sample, *names: str) -> list[float | None]:
        inputs = LadderInputs(on)
        each_rung = (
            held_out_scores(inputs, name) if diagnosis.scores is not None else None
            for name in names
        )
        return [None if scores is None else auc(scores, labels) for scores in each_rung]

    trimmed, quadratic = rungs(sample, "trimmed linear", "quadratic")
    scores = {
        "accuracy": study.accuracies.get(feature),
        "linear": cell.linear_auc,
        "trimmed": trimmed,
        "quadratic": quadratic,
        "deep": cell.nonlinear_auc,
        "verdict": cell.verdict,
        "shape": cell.shape,
    }
    space = diagnosis.subspace
    followed = target_logit(study, feature)
    if space is not None and followed is not None and not study.description.cannot_run:
        along = project(sample.x, space)
        inside = rungs(replace(sample, x=along), "quadratic", "radial")
        held_out = along[sample.test]
        moves = (np.random.default_rng(0).permutation(held_out) - held_out) @ space.write
        shuffled = patch_point(study, layer).shifted(sample.ids[sample.test], moves[None])[0]
        tried = {candidate.name: candidate.auc for candidate in diagnosis.candidates}
        scores |= {
            "subspace_quadratic": inside[0],
            "subspace_radial": inside[1],
            "one_axis_magnitude": cell.shape and one_axis_auc(cell.shape, tried),
            "accuracy_with_subspace_shuffled": float(np.mean(followed.verdict(shuffled) == labels)),
        }
    return {
        key: round(score, 4) if isinstance(score, float) else score
        for key, score in plain(scores).items()
    }
