"""What a picture shows of a variable's shape: which values, on which axes, and which curve."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.find.manifolds.axes import widest_frame
from foldviz.find.manifolds.curve import POINTS_A_TURN, Curve
from foldviz.find.manifolds.names import HELIX
from foldviz.find.manifolds.net import net_on
from foldviz.find.manifolds.periods import divides
from foldviz.find.manifolds.result import Geometry
from foldviz.intervene.value_axis import ValueAxis, value_axis_of
from foldviz.numerics.frames import Frame
from foldviz.questions.base_study import variable
from foldviz.questions.geometry import geometry_of, means_along, plane_at
from foldviz.questions.store import recent
from foldviz.scene.shape_axes import as_arch, as_clock_face, as_dial, as_map, as_spring
from foldviz.study import Study
from foldviz.view import Axes, View

_MOST_TURNS_OF_A_HELIX = 6  # with more, the turns crowd together, and only the first are shown
_FIRST_TURNS = 3  # enough to see that it winds again, with room to name each value
_FEWEST_IN_SPAN = 5  # means; fewer cannot settle the axes of a circle and a trend
_FEWEST_A_TURN = 3  # means, in a range that is chosen for the user
_LONG_SCALE = 40  # values; of fewer, each one matters to the picture
_MOST_MEANS = 0.9  # the share that sets the size of a shape
_FAR_OFF = 1.8  # times that size
_SLACK = 1.01  # those turns are stretched so much, since a fitted period is seldom a whole number
_TREND_TERMS = 3  # the line and its two slowest bends, which cannot pass for a turn


@dataclass(frozen=True)
class ShownShape:
    """`values` index the geometry's places that are in view, and `means` are their points in
    `frame`. `curve` is the part of the fit that is drawn. `period` is that of the one circle that
    the axes show, and `span` holds the first and last value if others are left out."""

    geometry: Geometry
    value_axis: ValueAxis
    frame: Frame
    values: Array
    means: Array
    curve: Curve | None = None
    period: float | None = None
    span: tuple[float, float] | None = None
    is_spring: bool = False

    @property
    def places(self) -> Array:
        return self.geometry.places[self.values]

    @property
    def ends(self) -> tuple[str, str]:
        """The first and the last value in view."""
        start = self.span[0] if self.span else self.value_axis.low
        past_start = (self.places - start) % (self.value_axis.period or np.inf)
        first, last = self.places[[past_start.argmin(), past_start.argmax()]]
        return self.value_axis.spelt(first), self.value_axis.spelt(last)

    @property
    def remainders_of(self) -> float | None:
        """The period after which the values in view come round to the same place."""
        if self.geometry.curve is None:
            return self.period or self.geometry.repeats_every
        return None if self.is_spring else self.period

    def at(self, places: Array) -> Array:
        """The drawn curve's points, in the frame."""
        assert self.curve is not None
        return (self.curve.at(places) - self.frame.centre) @ self.frame.read

    def lines(self) -> list[Array]:
        """The curve, or a net on the sheet, in the frame."""
        if self.curve is None:
            return []
        if self.geometry.is_sheet:
            return [self.at(strand) for _, _, strand in net_on(self.places)]
        path = self.curve.path(self.span)
        if self.period and not self.is_spring:  # each further turn would only repeat the first
            path = path[0] + np.linspace(0, self.period, 2 * POINTS_A_TURN)
        return [self.at(path)]

    def has_row(self) -> Array:
        """Which of the study's rows have a value that is in view."""
        known = self.value_axis.variable.known
        if self.span is None:
            return known
        return known & _within(self.value_axis.own, self.span, self.value_axis.period)


def shown_shape(study: Study, view: View) -> ShownShape:
    geometry = geometry_of(study, view)
    return _shown_shape(study, view.layer, view.axes, geometry.kind)


@recent(costly=False)
def _shown_shape(study: Study, layer: str, axes: Axes, kind: str) -> ShownShape:
    """The audit can change a geometry's `kind`, so that is part of the question."""
    geometry = geometry_of(study, View(layer, axes=axes))
    value_axis = value_axis_of(variable(study, geometry.feature), geometry)
    is_spring = axes.period is None and kind == HELIX
    period = axes.period
    if period is None and (is_spring or geometry.winds_again):
        period = geometry.periods[0]
    span = axes.span
    if span is None and is_spring:
        span = _first_turns(geometry)
    elif span is None and period is None and not value_axis.period:
        span = _without_far_ends(geometry)
    values = _values_in(geometry, value_axis, span)
    if len(values) == len(geometry.places):
        span = None
    curve = geometry.drawn_curve
    if period is not None:
        curve = _one_period(geometry, geometry.places[values], period, is_spring)
    frame = geometry.frame
    means = geometry.points[values]
    if period is not None or curve is not geometry.curve or (span and not geometry.hidden):
        frame, means = _fitted_axes(study, layer, axes, period, tuple(values.tolist()))
    shape = ShownShape(geometry, value_axis, frame, values, means, curve, period, span, is_spring)
    turned = _upright(shape)
    if turned is frame:
        return shape
    return replace(shape, frame=turned, means=means @ (frame.read.T @ turned.read))


def _first_turns(helix: Geometry) -> tuple[float, float] | None:
    period = helix.periods[0]
    low = float(helix.places.min())
    if np.ptp(helix.places) <= _MOST_TURNS_OF_A_HELIX * period:
        return None
    span = low, low + _FIRST_TURNS * period * _SLACK
    return span if _within(helix.places, span).sum() >= _FEWEST_A_TURN * _FIRST_TURNS else None


def _without_far_ends(geometry: Geometry) -> tuple[float, float] | None:
    """A few values at the ends of a long scale may lie so far off that the rest is a dot."""
    if geometry.curve is None or geometry.is_sheet or len(geometry.places) < _LONG_SCALE:
        return None
    apart = np.linalg.norm(geometry.points - np.median(geometry.points, axis=0), axis=1)
    near = geometry.places[apart <= _FAR_OFF * np.quantile(apart, _MOST_MEANS)]
    return float(near.min()), float(near.max())


def _within(places: Array, span: tuple[float, float], cycle: float | None = None) -> Array:
    low, high = span
    past_low = (places - low) % cycle if cycle else places - low
    return (past_low >= 0) & (past_low <= high - low)


def _values_in(
    geometry: Geometry, value_axis: ValueAxis, span: tuple[float, float] | None
) -> Array:
    if span is None:
        return np.arange(len(geometry.places))
    if geometry.is_sheet or value_axis.is_discrete:
        raise InputError(f"A range needs values in one order, which {geometry.feature} lacks.")
    values = np.flatnonzero(_within(geometry.places, span, value_axis.period))
    if len(values) < _FEWEST_IN_SPAN:
        raise InputError(
            f"That range holds {len(values)} of the means of {geometry.feature}, "
            f"and a picture needs {_FEWEST_IN_SPAN}."
        )
    return values


def _one_period(geometry: Geometry, places: Array, period: float, is_spring: bool) -> Curve | None:
    """The circle of one period, or the helix that it makes with the trend at these `places`. None
    unless the finding names such a circle."""
    curve = geometry.curve
    repeat = geometry.repeats_every
    if curve is None or not np.isclose(geometry.periods, period).any():
        return None
    if not is_spring:
        is_in_table = repeat and divides(period, repeat, geometry.places)
        return None if is_in_table else curve.nearest(periods=(period,), smooth=0)
    periods = tuple(dict.fromkeys((period, *curve.slow_periods(np.ptp(places)))))
    smooth = min(curve.terms.smooth, _TREND_TERMS)
    return curve.nearest(knots=np.sort(places), periods=periods, smooth=smooth)


@recent()
def _fitted_axes(
    study: Study, layer: str, axes: Axes, period: float | None, values: tuple[int, ...]
) -> tuple[Frame, Array]:
    """Axes for one period, or else for the drawn curve at some `values`; and their means."""
    geometry = geometry_of(study, View(layer, axes=axes))
    chosen = np.array(values)
    if period is not None:
        frame, points = plane_at(study, layer, geometry.feature, axes.without, period)
        return frame, points[chosen]
    places = geometry.places[chosen]
    means = means_along(study, layer, geometry.feature, axes.without).reordered(chosen, places)
    means = replace(means, quiet=means.quiet - means.quiet.mean(0))
    frame = widest_frame(means, geometry.drawn_curve)
    return frame, means.means @ frame.read


def _upright(shape: ShownShape) -> Frame:
    geometry = shape.geometry
    frame = shape.frame
    if not frame.names or not geometry.has_order:
        return frame
    if shape.is_spring:
        return as_spring(frame)
    if shape.period:
        return as_clock_face(frame)
    if shape.curve is None:
        return frame
    places = shape.places
    points = shape.at(places)
    if geometry.is_sheet:
        return as_map(frame, points, places)
    if cycle := shape.value_axis.period:
        return as_dial(frame, points, places - shape.value_axis.low, cycle)
    return as_arch(frame, points, places)
