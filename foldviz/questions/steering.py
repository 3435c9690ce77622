"""Questions that are answered by steering a variable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, reading
from foldviz.core.progress import tracked
from foldviz.core.values import Array
from foldviz.find.manifolds.measure import FEWEST_VALUES
from foldviz.intervene.answers import (
    MOST_LISTED,
    answer_names,
    in_batches,
    language_model,
    likeliest,
    strengths,
    whole_logits,
)
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.scale import Scale, scale_of
from foldviz.intervene.shape_use import ShapeUse, measure_shape_use
from foldviz.intervene.single import patched
from foldviz.intervene.steered import BY, TO, Steer, Steered, SteerSweep
from foldviz.intervene.track import Track, fit_track
from foldviz.io.rows.token_rows import POSITION
from foldviz.io.splits import thinned
from foldviz.models.headed import transformer_in
from foldviz.models.pretrained.poolings import MARK
from foldviz.questions.geometry import geometry_at, means_in_rows
from foldviz.questions.patches import patched_rows
from foldviz.questions.store import Question, measured, recent
from foldviz.questions.subject import Subject, patch_point, variable
from foldviz.view import View

MOST_NEW_TOKENS = 200
_TOKENS_AT_ONCE, _MOST_CURVES, _LEAST_SHARE = 3, 60, 0.15
_FEW_STOPS, _MOST_STOPS = 30, (25, 200)
_ROWS_TO_TEST, _ROWS_TO_SWEEP = (64, 400), (8, 200)  # in a slow model, and in an instant one


@dataclass(frozen=True)
class Start:
    """The rows that a steer moves, their own values, and a track that was fitted without them."""

    point: PatchPoint
    rows: Array
    own: Array
    scale: Scale
    track: Track
    is_estimate: bool = False  # of a text's value, as the nearest on the shape

    def targets(self, kind: str, setting: Array) -> Array:
        moved = self.own + setting if kind == BY else np.broadcast_to(setting, self.own.shape)
        return self.scale.wrapped(moved)

    def changes(self, steer: Steer, setting: Sequence[float]) -> Array:
        place = np.reshape(setting, self.scale.low.shape)
        return self.track.changes(
            self.own, self.targets(steer.kind, place), steer.path, steer.periods
        )

    def thinned(self, most: int) -> Start:
        kept = thinned(np.arange(len(self.rows)), most)
        return replace(self, rows=self.rows[kept], own=self.own[kept])


@recent(costly=False)
def scale_at(study: Subject, layer: str, name: str, without: tuple[str, ...] = ()) -> Scale:
    return scale_of(variable(study, name), geometry_at(study, layer, name, without))


@recent()
def track_at(
    study: Subject,
    layer: str,
    name: str,
    without: tuple[str, ...],
    left_out: tuple[int, ...] | None,
) -> Track:
    """Fitted on all rows but those `left_out`, or if that is None, but the held-out rows."""
    scale, curve = (
        scale_at(study, layer, name, without),
        geometry_at(study, layer, name, without).curve,
    )
    assert curve is not None
    known = np.flatnonzero(scale.variable.known)
    rows = np.setdiff1d(known, study.rows.split.test if left_out is None else left_out)
    if len(np.unique(scale.own[rows], axis=0)) < FEWEST_VALUES:
        raise InputError(
            "A shape is fitted on other rows than those steered, and too few are left."
        )
    return fit_track(means_in_rows(study, layer, name, without, rows, scale.own), curve.terms)


@recent(costly=False)
def _is_spelt_in_texts(study: Subject, layer: str, name: str, without: tuple[str, ...]) -> bool:
    """Whether the word that a row is read at gives its value: "12" need not be at position 12."""
    scale, texts = scale_at(study, layer, name, without), study.rows.texts
    rows = thinned(np.flatnonzero(scale.variable.known), _ROWS_TO_TEST[0])
    return texts is not None and bool(
        np.mean([np.all(scale.in_text(texts[row]) == scale.own[row]) for row in rows]) > 0.5
    )


def start_of(study: Subject, steer: Steer) -> Start:
    place = steer.layer, steer.feature, steer.without
    if steer.text is not None:
        point, row = patched_rows(study, steer.layer, None, steer.text)
        scale, track = scale_at(study, *place), track_at(study, *place, ())
        if MARK.search(steer.text) and not study.description.reads_marks:
            raise InputError("To steer a [[marked]] word, open the model with --pooling marked.")
        own = scale.in_text(steer.text) if _is_spelt_in_texts(study, *place) else None
        inner = transformer_in(point.network)
        if steer.feature == POSITION and inner and inner.places is not None:
            own = np.array(inner.places[0, 1], float)
        value = track.nearest(point.network.activations(steer.layer)) if own is None else own[None]
        return Start(point, row, value, scale, track, own is None)
    point, scale = patch_point(study, steer.layer), scale_at(study, *place)
    rows = study.rows.split.test if steer.rows is None else study.rows.checked(steer.rows)
    rows = rows[scale.variable.known[rows]]
    if not len(rows):
        raise InputError(f"None of those rows has a value of {steer.feature} to start from.")
    rows = thinned(rows, point.effort.rows) if steer.rows is None else rows
    return Start(point, rows, scale.own[rows], scale, track_at(study, *place, steer.rows))


def steer_from(
    study: Subject,
    steer: Steer,
    to: Any = None,
    by: Any = None,
    frequencies: Sequence[float] | None = None,
) -> Steer:
    """`steer`, with a value or a step as a user gives it."""
    if (to is None) == (by is None):
        raise InputError("Give either a value to steer to, or a step to steer by.")
    if steer.rows is not None and steer.text is not None:
        raise InputError("Steer either rows or a text, not both.")
    if steer.text is None:
        patch_point(study, steer.layer)
    steer = replace(steer, feature=variable(study, steer.feature).name)
    scale = scale_at(study, steer.layer, steer.feature, steer.without)
    with reading("The frequencies", "numbers"):
        numbers = tuple(map(float, np.ravel(() if frequencies is None else frequencies)))
    most = len(scale.places) // 2
    if scale.period and not set(numbers) <= set(range(1, most + 1)):
        raise InputError(f"Frequencies are whole turns per loop, from 1 to {most} here.")
    if not all(0 < one < np.inf for one in numbers):
        raise InputError("Periods must be above 0.")
    setting = scale.step(by) if to is None else scale.place(to)
    periods = tuple(scale.period / one for one in numbers) if scale.period else numbers
    kind = BY if to is None else TO
    return replace(steer, kind=kind, setting=tuple(setting.ravel().tolist()), periods=periods)


def steer_of(view: View) -> Steer:
    kind, axes = BY if view.patch.kind == BY else TO, view.axes
    return Steer(
        view.layer,
        axes.variable,
        kind,
        view.patch.setting,
        *view.patched_rows,
        without=axes.without,
    )


def _is_slow(study: Subject, steer: Steer) -> bool:
    return not study.network.is_instant(steer.layer)


@recent(_is_slow)
def _baseline(study: Subject, steer: Steer) -> Array:
    start = start_of(study, steer)
    return whole_logits(start.point, start.rows)[0]


@recent(_is_slow)
def steered(study: Subject, steer: Steer) -> Steered:
    """With no setting, nothing moves."""
    start = start_of(study, steer)
    point, rows, scale, targets = start.point, start.rows, start.scale, start.own
    before = after = _baseline(study, replace(steer, kind=TO, setting=()))
    if steer.setting:
        targets = start.targets(steer.kind, np.reshape(steer.setting, scale.low.shape))
        if (changes := start.changes(steer, steer.setting)).any():
            swept = _swept_logits(study, replace(steer, setting=())).get(steer.setting[0])
            after = whole_logits(point, rows, changes[None])[0] if swept is None else swept

    def spelt(places: Array) -> tuple[str, ...]:
        distinct, which = np.unique(places, axis=0, return_inverse=True)
        return tuple(np.take([scale.spelt(one) for one in distinct], which).tolist())

    def top(logits: Array) -> tuple[str, ...]:
        distinct, which = np.unique(logits.argmax(1), return_inverse=True)
        return tuple(np.take(answer_names(point.network, distinct.tolist()), which).tolist())

    outputs = patched(point, rows, before, after)
    return Steered(
        *(steer.layer, steer.feature, rows, spelt(start.own), spelt(targets)),
        *(top(before), top(after), scale.reach(targets)),
        outputs.likeliest or likeliest(point.network, before, after),
        point.network.description.exclusive,
        outputs,
        start.is_estimate,
    )


def tau_range(scale: Scale, kind: str) -> tuple[Array, Array]:
    """Once round a loop, or a little past both ends."""
    span = np.array(scale.period) if scale.period else scale.high - scale.low
    if kind == BY:
        return -span / 2, span / 2
    margin = 0 if scale.period else span / 10
    return scale.low - margin, scale.low + span + margin


def tau_step(scale: Scale, kind: str) -> float:
    """A control stops at the table's own values, and between them where those are few."""
    low, high = tau_range(scale, kind)
    step = max(float(np.median(np.diff(np.sort(scale.places)))), float(high - low) / 2000)
    return step / (4 if (high - low) / step < _FEW_STOPS else 1)


def sweep_stops(study: Subject, steer: Steer) -> Array:
    """Fewer where each runs a slow model on many rows."""
    start = start_of(study, steer)
    (low, high), step = tau_range(start.scale, steer.kind), tau_step(start.scale, steer.kind)
    tau = (np.arange(round(float(low) / step), round(float(high) / step) + 1) * step).round(9)
    return tau[:: -(-len(tau) // _MOST_STOPS[len(start.rows) == 1 or not _is_slow(study, steer)])]


@recent(costly=False)
def _swept_logits(study: Subject, steer: Steer) -> dict[float, Array]:
    """A sweep of one row leaves its logits here, so that the control need not run the model."""
    return {}


@recent()
def steer_sweep(
    study: Subject, steer: Steer, ends: tuple[float, float] | None = None, is_chord: bool = False
) -> SteerSweep:
    """Over the whole range of τ or between two `ends`; along the shape, or the straight chord."""
    start = start_of(study, steer)
    if start.scale.is_pair:
        raise InputError("A sheet has two numbers, so no one curve shows its steering.")
    is_single, is_slow = len(start.rows) == 1, _is_slow(study, steer)
    start, point = start.thinned(_ROWS_TO_SWEEP[not is_slow]), start.point
    tau = sweep_stops(study, steer) if ends is None else np.linspace(*ends, _MOST_STOPS[0])
    changes = np.array([start.changes(steer, [one]) for one in tau])
    changes = np.linspace(changes[0], changes[-1], len(tau), dtype="f") if is_chord else changes
    kept, means, firsts = [], [], []
    for some in tracked(in_batches(point, changes), "Sweeping τ"):
        logits = whole_logits(point, start.rows, some)
        each = strengths(point.network.description, logits)
        means.append(each.mean(1))
        firsts.append(each[:, 0].copy())
        kept += list(logits) * (is_single and ends is None)
    _swept_logits(study, steer).update(zip(tau.tolist(), kept, strict=False))
    mean, first, compete = (
        np.concatenate(means),
        np.concatenate(firsts),
        point.network.description.exclusive,
    )
    cancels = np.ptp(mean, axis=0).max() < np.ptp(first, axis=0).max() / 3
    chances = first if cancels else mean
    moved = np.ptp(chances, axis=0)
    top = np.argsort(-moved)[: _MOST_CURVES if compete else MOST_LISTED]
    top = top[moved[top] >= _LEAST_SHARE * moved.max()]
    top = top[chances[:, top].argmax(0).argsort(kind="stable")]
    names, row = answer_names(point.network, top.tolist()), int(start.rows[0]) if cancels else None
    return SteerSweep(tau, tuple(names), chances[:, top], compete, row)


@measured(Question("shape use"))
def shape_use_at(study: Subject, layer: str, name: str, without: tuple[str, ...] = ()) -> ShapeUse:
    start, found = (
        start_of(study, Steer(layer, name, without=without)),
        geometry_at(study, layer, name, without),
    )
    test = study.rows.split.test
    rows = thinned(
        test[start.scale.variable.known[test]], _ROWS_TO_TEST[study.network.is_instant(layer)]
    )
    periods = {f"period {one:.4g}": one for one in found.periods}
    if found.frequencies and (length := start.scale.period):
        most = len(found.places) // 2
        turns = dict.fromkeys([*found.frequencies, *range(1, min(4, most + 1))])
        periods = {f"frequency {one}": length / one for one in turns}
    return measure_shape_use(start.point, name, start.track, start.scale.own, rows, periods)


@recent()
def _more_tokens(
    study: Subject, steer: Steer, so_far: tuple[tuple[int, ...], ...], count: int
) -> list[tuple[tuple[int, ...], str]]:
    start = start_of(study, steer)
    model = language_model(start.point.network)
    if model is None or len(start.rows) != 1:
        raise InputError("Continuing needs a language model, and one sentence or one row.")
    change = start.changes(steer, steer.setting)[0]
    return [
        model.continued(steer.layer, int(start.rows[0]), one, tokens, count)
        for one, tokens in zip((0 * change, change), so_far, strict=True)
    ]


def continuations(study: Subject, steer: Steer, count: int) -> Iterator[tuple[str, str]]:
    """The likeliest continuation, unsteered and steered, a few tokens longer each time."""
    if not 0 < count <= MOST_NEW_TOKENS:
        raise InputError(f"Generate from 1 to {MOST_NEW_TOKENS} tokens.")
    tokens: tuple[tuple[int, ...], ...] = ((), ())
    for done in range(0, count, _TOKENS_AT_ONCE):
        plain, moved = _more_tokens(study, steer, tokens, min(_TOKENS_AT_ONCE, count - done))
        tokens = plain[0], moved[0]
        yield plain[1], moved[1]
