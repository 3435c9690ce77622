"""What the model answers under an intervention: at one setting, or over a sweep of τ."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.intervention import BY, TO, Intervention
from foldviz.core.progress import tracked
from foldviz.core.values import Array
from foldviz.intervene.answer_sweep import AnswerSweep, RowSweep, moving_answers
from foldviz.intervene.answers import (
    in_batches,
    likeliest,
    strengths,
    whole_logits,
)
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.row_answers import named_answers
from foldviz.intervene.single import Patched, patched
from foldviz.intervene.steered import Steered
from foldviz.io.splits import subsample
from foldviz.models.network import Ability
from foldviz.questions.base_study import BaseStudy, patch_point, target_logit
from foldviz.questions.moves import (
    move_of,
    moved_rows,
    resolved,
    tau_axis,
    value_axis_for,
    value_move,
)
from foldviz.questions.store import if_known, recent

MOST_NEW_TOKENS = 200  # each costs two passes of the model, with the steer and without
_TOKENS_AT_ONCE = 3  # so that a continuation is seen to grow
# A transformer costs thousands of times more a row than a small head.
_ROWS_IF_SLOW = 8
_ROWS_IF_INSTANT = 200  # enough for a mean answer to settle
_STOPS_IF_SLOW = 25  # enough for twelve months and the points between them
_STOPS_IF_QUICK = 200  # about as many as a chart can show apart
_ROWS_TRACED = 3  # whose answers are drawn against τ; more would hide each other's pattern


def steer_from(
    study: BaseStudy,
    asked: Intervention,
    to: Any = None,
    by: Any = None,
    frequencies: Sequence[float] | None = None,
) -> Intervention:
    """The resolved steer, with a value or a step as a user gives it."""
    if (to is None) == (by is None):
        raise InputError("Give either a value to steer to, or a step to steer by.")
    if asked.rows is not None and asked.text is not None:
        raise InputError("Steer either rows or a text, not both.")
    if asked.text is None:
        patch_point(study, asked.layer)
    steer = resolved(study, replace(asked, kind=BY if to is None else TO))
    value_axis = value_axis_for(study, steer)
    with reading("The frequencies", "numbers"):
        numbers = tuple(map(float, np.ravel(() if frequencies is None else frequencies)))
    most = len(value_axis.places) // 2
    if value_axis.period and not set(numbers) <= set(range(1, most + 1)):
        raise InputError(f"Frequencies are whole turns per loop, from 1 to {most} here.")
    if not all(0 < number < np.inf for number in numbers):
        raise InputError("Periods must be above 0.")
    periods = (
        tuple(value_axis.period / turns for turns in numbers) if value_axis.period else numbers
    )
    setting = tau_axis(study, steer).parsed(by if to is None else to)
    return replace(steer, setting=setting, periods=periods)


def _is_slow(study: BaseStudy, intervention: Intervention) -> bool:
    return not study.network.is_instant(intervention.layer)


def outcome(study: BaseStudy, intervention: Intervention) -> Patched:
    """The outputs before and after. With no setting, its kind need not be settled."""
    point, _ = moved_rows(study, intervention)
    runs_the_model = intervention.setting or point.network.can(Ability.ANSWER_IN_TOKENS)
    if runs_the_model and _is_slow(study, intervention):
        return _slow_outcome(study, intervention)
    return _outcome(study, intervention)


@recent()
def _slow_outcome(study: BaseStudy, intervention: Intervention) -> Patched:
    return _outcome(study, intervention)


def _outcome(study: BaseStudy, intervention: Intervention) -> Patched:
    return patched(*moved_rows(study, intervention), *_logits(study, intervention))


def _logits(study: BaseStudy, intervention: Intervention) -> tuple[Array, Array]:
    """The whole answer before and after, each (rows, answers)."""
    point, rows = moved_rows(study, intervention)
    if point.network.can(Ability.ANSWER_IN_TOKENS):
        before = _unmoved_logits(study, point.layer, tuple(rows.tolist()), intervention.text)
    else:
        before = point.network.outputs()[rows]
    if not intervention.setting:
        return before, before
    changes = move_of(study, intervention).changes(rows, [intervention.setting])
    if not changes.any():
        return before, before
    swept = if_known(_swept_logits, study, intervention.unset) or {}
    if intervention.setting in swept:
        return before, swept[intervention.setting]
    return before, whole_logits(point, rows, changes)[0]


@recent()
def _unmoved_logits(study: BaseStudy, layer: str, rows: tuple[int, ...], text: str | None) -> Array:
    point, _ = moved_rows(study, Intervention(layer, "", text=text))
    return whole_logits(point, np.array(rows))[0]


@recent()
def _swept_logits(study: BaseStudy, unset: Intervention) -> dict[tuple[float, ...], Array]:
    """Of one row, at each stop of its sweep. A slider then need not run the model."""
    point, rows = moved_rows(study, unset)
    settings = [(stop,) for stop in sweep_stops(study, unset).tolist()]
    changes = move_of(study, unset).changes(rows, settings)
    return dict(zip(settings, _each_version(point, rows, changes), strict=True))


def _each_version(point: PatchPoint, rows: Array, changes: Array) -> Iterator[Array]:
    """The logits (rows, answers) after each change, with few in memory at a time."""
    for batch in tracked(in_batches(point, changes), "Sweeping τ"):
        yield from whole_logits(point, rows, batch)


@recent(_is_slow)
def steered(study: BaseStudy, intervention: Intervention) -> Steered:
    """With no setting, nothing moves."""
    (point, rows), move = moved_rows(study, intervention), value_move(study, intervention)
    before, after = _logits(study, intervention)
    own = move.own[rows]
    targets = move.targets(rows, intervention.setting) if intervention.setting else own

    def spelt(places: Array) -> tuple[str, ...]:
        distinct, which = np.unique(places, axis=0, return_inverse=True)
        return tuple(np.take([move.value_axis.spelt(place) for place in distinct], which).tolist())

    def top(logits: Array) -> tuple[str, ...]:
        return tuple(named_answers(point.network, logits.argmax(1)).tolist())

    outputs = patched(point, rows, before, after)
    target = target_logit(study, intervention.feature)
    own_output = None if target is None else int(target.weights.argmax())
    return Steered(
        layer=intervention.layer,
        feature=intervention.feature,
        rows=rows,
        own=spelt(own),
        target=spelt(targets),
        top_before=top(before),
        top=top(after),
        reach=move.value_axis.reach(targets),
        likeliest=outputs.likeliest or likeliest(point.network, before, after, own_output),
        compete=point.network.description.exclusive,
        patched=outputs,
        own_is_estimate=move.is_estimate,
    )


def is_slow_to_sweep(study: BaseStudy, intervention: Intervention) -> bool:
    """One text's stops run as one batch, in seconds. Many rows, or an image, may take minutes."""
    point, rows = moved_rows(study, intervention)
    is_one_text = len(rows) == 1 and not study.description.takes_images
    return not (is_one_text or point.network.is_cheap(point.layer))


def sweep_stops(study: BaseStudy, intervention: Intervention) -> Array:
    """Fewer where each runs a slow model on many rows."""
    _, rows = moved_rows(study, intervention)
    is_quick = len(rows) == 1 or not _is_slow(study, intervention)
    return tau_axis(study, intervention).stops(_STOPS_IF_QUICK if is_quick else _STOPS_IF_SLOW)


@recent()
def answer_sweep(
    study: BaseStudy,
    intervention: Intervention,
    ends: tuple[float, float] | None = None,
    is_chord: bool = False,
) -> AnswerSweep:
    """Over the whole range of τ or between two `ends`; along the shape, or the straight chord."""
    point, rows = moved_rows(study, intervention)
    is_usual = len(rows) == 1 and ends is None and not is_chord
    rows = subsample(rows, _ROWS_IF_SLOW if _is_slow(study, intervention) else _ROWS_IF_INSTANT)
    tau = sweep_stops(study, intervention) if ends is None else np.linspace(*ends, _STOPS_IF_SLOW)
    versions: Iterable[Array]
    if is_usual:
        versions = _swept_logits(study, intervention.unset).values()
    else:
        changes = move_of(study, intervention).changes(rows, [(stop,) for stop in tau.tolist()])
        if is_chord:
            changes = np.linspace(changes[0], changes[-1], len(tau), dtype=np.float32)
        versions = _each_version(point, rows, changes)
    means = []
    firsts = []
    winners = []
    probabilities = []
    traced = np.arange(0, len(rows), math.ceil(len(rows) / _ROWS_TRACED))
    for logits in versions:
        each = strengths(point.network.description, logits)
        means.append(each.mean(0))
        firsts.append(each[0].copy())
        winners.append(each[traced].argmax(1))
        probabilities.append(each[traced].max(1))
    answers = named_answers(point.network, np.array(winners))
    by_row = RowSweep(rows[traced], answers, np.array(probabilities))
    return moving_answers(point.network, tau, np.array(means), np.array(firsts), by_row)


@recent()
def _more_tokens(
    study: BaseStudy, intervention: Intervention, so_far: tuple[int, ...], count: int
) -> tuple[tuple[int, ...], str]:
    """All the new tokens and their text. With no setting, nothing moves."""
    point, rows = moved_rows(study, intervention)
    if not point.network.can(Ability.CONTINUE_TEXT) or len(rows) != 1:
        raise InputError("Continuing needs a language model, and one sentence or one row.")
    change = np.zeros(point.network.description.layers[point.layer], np.float32)
    if intervention.setting:
        change = move_of(study, intervention).changes(rows, [intervention.setting])[0, 0]
    return point.network.continued(point.layer, int(rows[0]), change, so_far, count)


def plain_continuation(study: BaseStudy, intervention: Intervention, count: int) -> str:
    """The likeliest `count` tokens without the intervention. They serve for every setting."""
    if not 0 < count <= MOST_NEW_TOKENS:
        raise InputError(f"Generate from 1 to {MOST_NEW_TOKENS} tokens.")
    return _more_tokens(study, intervention.unset, (), count)[1]


def continuations(
    study: BaseStudy, intervention: Intervention, count: int
) -> Iterator[tuple[str, str]]:
    """The likeliest continuation without it, and with it: a few tokens longer each time."""
    plain = plain_continuation(study, intervention, count)
    tokens: tuple[int, ...] = ()
    for done in range(0, count, _TOKENS_AT_ONCE):
        more = min(_TOKENS_AT_ONCE, count - done)
        tokens, moved = _more_tokens(study, intervention, tokens, more)
        yield plain, moved
