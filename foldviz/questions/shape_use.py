"""Whether the model uses a variable's shape at one layer."""

from dataclasses import replace
from functools import partial

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.intervention import TO, Intervention
from foldviz.core.values import Array
from foldviz.intervene import use
from foldviz.intervene.answers import own_answers
from foldviz.intervene.measure_shape_use import ShapeTest
from foldviz.intervene.pairs import Matching
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.real_effect import AnswerMetric, Comparison
from foldviz.intervene.shape_use import CONFOUNDED, PARTLY_USED, USED, ShapeUse
from foldviz.intervene.value_move import ValueMove
from foldviz.io.splits import subsample
from foldviz.models.network import Ability
from foldviz.models.outputs import TargetLogit
from foldviz.questions.base_study import BaseStudy, patch_point
from foldviz.questions.cells import CellKey
from foldviz.questions.geometry import geometry_at
from foldviz.questions.moves import cell_key_in, has_donors, resolved, value_move
from foldviz.questions.other_labels import other_labels
from foldviz.questions.patches import logit_to_show, use_at
from foldviz.questions.store import Question, measured

_ROWS_IF_CHEAP = 1000  # an effect that is a fifth of an output's variance is then known to ±0.2
_ROWS_IF_SLOW = 48  # a transformer costs thousands of times more a row than a small head
_ROWS_OF_TOKENS = 32  # a language model must also run each row's donor and twins
_STORED_TWINS = 12  # cost nothing to run; more would be ever less like their pair
_LOW_FREQUENCIES = 3  # are always tried by themselves, since most loops rely on them
_MOST_FOR_NOISE = 1500  # rows that show where the layer varies within values, at their cube's cost


def shape_use_at(
    study: BaseStudy,
    layer: str,
    name: str,
    without: tuple[str, ...] = (),
    metric: AnswerMetric | None = None,
) -> ShapeUse:
    """A user's `metric` cannot be saved, and so nor is its result."""
    steer = resolved(study, Intervention(layer, name, TO, without=without))
    if not has_donors(study, steer):
        if metric is None:
            return _curve_use(study, layer, steer.feature, without)
        return _shape_use(study, steer, metric)
    cell_key = cell_key_in(steer)
    steered = _donor_use(study, cell_key) if metric is None else _shape_use(study, steer, metric)
    # A hidden shape varies widely within one value, so only the feature's use test can tell it
    # from a correlate.
    is_moved = steered.verdict in (USED, PARTLY_USED)
    if is_moved and use_at(study, cell_key, cell_key.guide).verdict == use.CONFOUNDED:
        return replace(steered, verdict=CONFOUNDED)
    return steered


@measured(Question("shape use", 3))
def _curve_use(study: BaseStudy, layer: str, name: str, without: tuple[str, ...]) -> ShapeUse:
    return _shape_use(study, Intervention(layer, name, TO, without=without), None)


@measured(Question("donor use", 2, reads_all_labels=True))
def _donor_use(study: BaseStudy, cell_key: CellKey) -> ShapeUse:
    """Only the feature's own output counts: a real row differs from it in every other one."""
    layer, name, deep, guide = cell_key
    steer = Intervention(layer, name, TO, deep=deep, guide=guide)
    followed = logit_to_show(study, cell_key, guide)

    def own_output(answers: Array, _: Array) -> Array:
        return followed.score(study.network.tracked(answers))

    return _shape_use(study, steer, own_output, _border(study, name, followed))


def _shape_use(
    study: BaseStudy, steer: Intervention, metric: AnswerMetric | None, border: float | None = None
) -> ShapeUse:
    point = patch_point(study, steer.layer)
    move = value_move(study, steer)
    layer = study.activations(steer.layer)
    known = np.flatnonzero(move.value_axis.variable.known)
    held_out = np.intersect1d(known, study.rows.split.test)
    if not len(held_out):
        raise InputError(f"No held-out row has a value of {steer.feature} to start from.")

    def remainder(rows: Array) -> Array:
        x = np.asarray(layer[rows], np.float32)
        return move.steering.remainder(x, move.own[rows]).astype(np.float32)

    labels = other_labels(study, steer.feature, steer.without)
    row_count, twin_count = _counts(point)
    comparison = Comparison(
        Matching(move.own, study.rows.split.groups, labels.matched, remainder),
        subsample(held_out, row_count),
        twin_count,
        partial(own_answers, study.network),
        study.description,
        metric,
    )
    training = subsample(np.setdiff1d(known, held_out), _MOST_FOR_NOISE)
    noise = None if has_donors(study, steer) else remainder(training)
    periods = _periods(study, steer, move)
    test = ShapeTest(point, steer.feature, move.steering, move.own, periods, noise, border)
    return test.run(comparison, labels.coarse)


def _counts(point: PatchPoint) -> tuple[int, int]:
    """How many rows to steer, and how many twins each has."""
    if point.network.can(Ability.ANSWER_IN_TOKENS):
        return _ROWS_OF_TOKENS, 1
    is_cheap = point.network.is_cheap(point.layer)
    return _ROWS_IF_CHEAP if is_cheap else _ROWS_IF_SLOW, _STORED_TWINS


def _periods(study: BaseStudy, steer: Intervention, move: ValueMove) -> dict[str, float]:
    geometry = geometry_at(study, steer.layer, steer.feature, steer.without)
    if geometry.curve and (length := move.value_axis.period):
        low = range(1, 1 + min(_LOW_FREQUENCIES, len(geometry.places) // 2))
        frequencies = dict.fromkeys([*geometry.frequencies, *low])
        return {f"frequency {turns}": length / turns for turns in frequencies}
    return {f"period {period:.4g}": period for period in geometry.periods}


def _border(study: BaseStudy, name: str, followed: TargetLogit) -> float | None:
    """For a variable of two values, the output halfway between them, on training rows."""
    train = study.rows.split.train
    own = study.rows.feature(name).values[train]
    values = np.unique(own[~np.isnan(own)])
    if len(values) != 2:
        return None
    scores = followed.score(study.network.outputs()[train])
    return float(np.mean([np.median(scores[own == value]) for value in values]))
