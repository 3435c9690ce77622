"""The slider and each row's answer, as `answers.js` and `viewer.js` take them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, MissingModel
from foldviz.core.intervention import TO
from foldviz.core.values import Array
from foldviz.intervene.answers import answer_text
from foldviz.intervene.value_move import ValueMove
from foldviz.questions.answers import steered, sweep_stops
from foldviz.questions.base_study import patch_point, target_logit
from foldviz.questions.moves import move_of, tau_axis
from foldviz.questions.views import intervention_of, patched_outputs, swept_in
from foldviz.scene.readout import yes_or_no
from foldviz.study import Study
from foldviz.view import TSNE, TYPED, View

_MOST_STEPS = 31  # stops of the slider, or twice as many for a steer; a page stores a frame of each


def slider_of(study: Study, view: View) -> tuple[list[float], dict[str, Any]]:
    """Each τ of the slider; and their names, with the stop at which it rests while τ is off."""
    no_slider: tuple[list[float], dict[str, Any]] = [], {"stops": [], "rest": 0}
    has_model = study.description.is_runnable or view.patch.scope == TYPED
    if not has_model or view.axes.kind == TSNE or view.subject is None:
        return no_slider
    try:
        intervention = swept_in(study, view)
        move = move_of(study, intervention)
        tau = tau_axis(study, intervention)
        if intervention.is_steer:
            stops = sweep_stops(study, intervention)
        else:
            stops = tau.stops(patch_point(study, view.layer).effort.sweep_steps)
    except MissingModel:
        raise
    except InputError:  # it has no shape here, or one that no single slider runs along
        return no_slider
    most = 2 * _MOST_STEPS if intervention.is_steer else _MOST_STEPS
    settings = stops[:: math.ceil(len(stops) / most)].tolist()
    rest = len(settings) // 2
    if isinstance(move, ValueMove) and move.kind == TO and intervention.text is not None:
        rest = nearest_stop(settings, float(move.own[0]))
    return settings, {"stops": [tau.spelt((stop,)) for stop in settings], "rest": rest}


def nearest_stop(settings: Sequence[float], tau: float) -> int:
    return int(np.abs(np.subtract(settings, tau)).argmin())


def row_answers(study: Study, view: View, drawn: Array | None = None) -> dict[str, Any] | None:
    """Of the rows that were run and are `drawn`, if the model has one answer to show for each."""
    if view.patch.scope == TYPED:
        return None
    if view.intervention.is_steer and study.description.exclusive:
        steer = steered(study, intervention_of(study, view))
        title = "answer"
        rows = steer.rows
        sides = [list(map(answer_text, answers)) for answers in (steer.top_before, steer.top)]
    elif target := target_logit(study, view.subject, view.output):
        patched = patched_outputs(study, view)
        rows = patched.rows
        if target.name in yes_or_no(study):
            title = f"says {target.name}"
            verdicts = map(target.verdict, (patched.before, patched.after))
            sides = [np.where(verdict, "yes", "no").tolist() for verdict in verdicts]
        else:
            title = target.title
            scores = map(target.score, (patched.before, patched.after))
            sides = [[f"{score:z.2g}" for score in side] for side in scores]
    else:
        return None
    kept = np.ones(len(rows), bool) if drawn is None else np.isin(rows, drawn)
    before, after = (_coded(np.array(side)[kept]) for side in sides)
    return {
        "title": title,
        "rows": np.diff(rows[kept], prepend=0),
        "before": before,
        "after": after if view.patch.setting else None,
    }


def _coded(answers: Array) -> dict[str, Any]:
    names, codes = np.unique(answers, return_inverse=True)
    return {"names": names.tolist(), "codes": codes}
