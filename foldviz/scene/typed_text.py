"""A typed text in a scene: where it lies, and under a patch where it was and how it went."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from foldviz.core import palette
from foldviz.core.intervention import TO, Intervention
from foldviz.core.values import Array
from foldviz.intervene.move import Move
from foldviz.intervene.value_move import ValueMove
from foldviz.models.pretrained.poolings import MARK
from foldviz.numerics.frames import project
from foldviz.questions.axes import typed
from foldviz.questions.moves import move_of, tau_axis
from foldviz.questions.views import intervention_of
from foldviz.scene.layout import Layout
from foldviz.scene.scene import Mark
from foldviz.study import Study
from foldviz.view import SELECTED, View

_TRAIL_STEPS = 40  # enough for half a loop to look round
_LONGEST_NAME = 28  # characters of the text, in its label


def typed_marks(study: Study, view: View, layout: Layout, patching: bool) -> tuple[Mark, ...]:
    if layout.frame is None or not view.text:
        return ()
    activations = typed(study, view.text).activations(view.layer)
    point = layout.place(project(activations, layout.frame))[0]
    name = f"“{palette.shortened(_word_of(study, view.text), _LONGEST_NAME)}”"
    if not patching or view.patch.scope == SELECTED:
        return (Mark("typed", point, name),)
    intervention = replace(intervention_of(study, view), text=view.text)
    move = move_of(study, intervention).seen_in(layout.frame.read)
    changes = move.changes(np.zeros(1, int), _on_the_way(move, intervention))[:, 0]
    trail = np.vstack([point, point + layout.arranged(changes) * layout.box.scale])
    return (
        Mark("typed", trail[-1], patch_in_words(study, intervention), trail=trail),
        Mark("origin", point, f"{name} as typed"),
    )


def patch_in_words(study: Study, intervention: Intervention) -> str:
    if intervention.is_steer:
        setting = tau_axis(study, intervention).spelt(intervention.setting)
        return f"steered {intervention.kind} {setting}"
    return f"patched to τ = {', '.join(f'{part:z.4g}' for part in intervention.setting)}"


def _word_of(study: Study, text: str) -> str:
    """The part of the text that its point stands for."""
    if study.description.takes_images:
        return Path(text).name
    if study.description.reads_marks and (marked := MARK.search(text)):
        return marked[1]
    return text if study.rows.inputs is None else text.split()[-1]


def _on_the_way(move: Move, intervention: Intervention) -> list[tuple[float, ...]]:
    """Settings that lead to the intervention's own: the shorter way, if round a loop."""
    setting = np.array(intervention.setting)
    if not isinstance(move, ValueMove) or move.value_axis.is_discrete:
        return [intervention.setting]
    start: Array = move.own[0].ravel() if move.kind == TO else 0 * setting
    step = setting - start
    if move.kind == TO and move.value_axis.is_loop and (period := move.value_axis.period):
        step = (step + period / 2) % period - period / 2
    between = np.linspace(start, start + step, _TRAIL_STEPS)[1:-1]
    return [*map(tuple, between.tolist()), intervention.setting]
