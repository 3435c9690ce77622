"""What was found of one variable in one layer."""

from collections.abc import Callable, Iterable
from dataclasses import field
from typing import Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.unit import Unit
from foldviz.core.results import Result
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array, value
from foldviz.find.hidden.shape import HiddenShape
from foldviz.find.manifolds.criteria import FAINT
from foldviz.find.manifolds.curve import Curve
from foldviz.find.manifolds.manifold import manifold_named
from foldviz.find.manifolds.names import CLUSTERS, LOOP, NOT_FOUND
from foldviz.find.manifolds.net import net_on
from foldviz.find.manifolds.spectrum import Spectrum
from foldviz.find.shape import Placing
from foldviz.io.rows.token_rows import POSITION
from foldviz.numerics.frames import Frame
from foldviz.numerics.meshes import Mesh, tube
from foldviz.numerics.probes.distances import squared_distances

_CURVE_COLOUR = "#69717b"  # stands out from faint rows, on a light ground and on a dark one
_CURVE_RADIUS = 0.013  # in scene units; thinner than a mean, which it must not hide
_NET_RADIUS = 0.004  # where many strands lie close together
_REPORTED = (
    *("layer", "feature", "kind", "periods", "frequencies", "order"),
    *("share", "p", "dimensions", "unseen", "notes"),
    *("parts", "repeats_every", "fitted_with", "explained_by", "differs_by"),
)


@value("Geometry")
class Geometry(Result):
    """`periods` are in the variable's units, and `frequencies` in whole turns per loop.

    `share` is the part of the variation between values that the shape explains, and `unseen` its
    R² on values that were left out of the fit. `p` is against shuffled values. `places` are the
    values along the shape, `names` spell them, and `points` are their means in `frame`. Where
    the means show nothing but the audit found the variable `hidden`, that is its shape.

    `parts` are the shares of the trend, each period, the groups and each value's own offset. Values
    that are `repeats_every` apart are alike, in no order. It was `fitted_with` other columns, of
    which some may have `explained_by` away a shape, and one may be a context that it `differs_by`.
    """

    layer: str
    feature: str
    kind: str
    places: Array = field(repr=False, compare=False)
    names: tuple[str, ...] = field(repr=False)
    points: Array = field(repr=False, compare=False)
    frame: Frame = field(repr=False, compare=False)
    p: float = 1.0
    share: float = 0.0
    unseen: float = 0.0
    dimensions: int = 0
    periods: tuple[float, ...] = ()
    frequencies: tuple[int, ...] = ()
    order: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    parts: dict[str, Estimate] = field(default_factory=dict, repr=False)
    share_interval: Estimate | None = field(default=None, repr=False)
    repeats_every: float | None = None
    fitted_with: tuple[str, ...] = ()
    explained_by: tuple[str, ...] = ()
    differs_by: str | None = None
    # The chances of so clear an order, and of values so far apart, in one cell with neither.
    chance_of_order: float = field(default=0.0, repr=False)
    chance_apart: float = field(default=0.0, repr=False)
    shuffled: Array | None = field(default=None, repr=False, compare=False)
    curve: Curve | None = field(default=None, repr=False, compare=False)
    spectrum: Spectrum | None = field(default=None, repr=False, compare=False)
    hidden: HiddenShape | None = field(default=None, repr=False, compare=False)
    # The variable's own, in which its periods are said.
    unit: Unit = field(default=PLAIN, repr=False, compare=False)
    # Reads written values. It is given only to the copy that a user gets, and is never saved.
    places_of: Callable[[Any], Array] | None = field(default=None, repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.kind

    @property
    def phrase(self) -> str:
        return self.hidden.phrase if self.hidden else manifold_named(self.kind).phrase

    @property
    def has_shape(self) -> bool:
        return self.curve is not None or self.hidden is not None

    @property
    def predicate(self) -> str:
        """What follows the variable's name in a sentence."""
        return f"is hidden in {self.phrase}" if self.hidden else manifold_named(self.kind).predicate

    @property
    def has_order(self) -> bool:
        """Whether its values beat shuffled ones, be it on a path or in steps or repeats."""
        return self.hidden is None and self.kind not in (CLUSTERS, NOT_FOUND)

    @property
    def is_found(self) -> bool:
        return self.has_order or self.hidden is not None

    @property
    def is_faint(self) -> bool:
        return self.hidden is None and (self.unseen if self.curve else self.share) < FAINT

    def shapeless(self, kind: str, why: str) -> Geometry:
        """The same means, with nothing said of their order."""
        return Geometry(
            *(self.layer, self.feature, kind, self.places, self.names, self.points, self.frame),
            p=self.p,
            notes=(why,),
            fitted_with=self.fitted_with,
        )

    def at(self, values: Any) -> Array:
        """(values, units): the shape's points, as vectors of the layer. Numbers count in the
        variable's unit; anything else is read as a steer's target is, such as "March" or "3pm"."""
        curve = self._curve
        assert self.places_of is not None, "only a study's own geometry knows its variable"
        return curve.at(self.places_of(values))

    @property
    def means(self) -> Array:
        """(values, units): the layer's mean at each of `names`, as the shape was fitted to it."""
        if self.origin.read_means is None:
            raise InputError("This copy of the shape has lost its study. Ask study.geometry again.")
        return self.origin.read_means()

    @property
    def centre(self) -> Array:
        """(units,): the point of the layer at which the picture's axes meet."""
        return self.frame.centre

    @property
    def directions(self) -> Array:
        """(axes, units): the picture's axes. A row lies at `(x - centre) @ directions.T`."""
        return self.frame.read.T

    @property
    def _curve(self) -> Curve:
        if self.curve is None:
            raise InputError(f"At {self.layer}, {self.feature} has no fitted curve or sheet.")
        return self.curve

    def read(self, x: Array) -> Array:
        """(rows, 1 or 2): the value at which the shape passes nearest to each row."""
        if self.hidden and self.hidden.space:
            return self.hidden.read(x)
        nearest = squared_distances(x, self._curve.at(self.places).astype(np.float32)).argmin(1)
        return self.places[nearest].reshape(len(x), -1)

    def written(self, x: Array, coordinates: Array) -> Array:
        if self.hidden and self.hidden.space:
            return self.hidden.written(x, coordinates)
        shape = -1, *self.places.shape[1:]
        here = self._curve.at(self.read(x).reshape(shape))
        return x + (self._curve.at(coordinates.reshape(shape)) - here).astype(np.float32)

    def meshes(self, place: Placing) -> tuple[Mesh, ...]:
        if self.hidden:
            return self.hidden.meshes(place) if self.hidden.space else ()
        return self.tubes(map(place, self.lines()))

    def tubes(self, lines: Iterable[Array]) -> tuple[Mesh, ...]:
        """For lines of it that are placed in a scene."""
        radius = _NET_RADIUS if self.is_sheet else _CURVE_RADIUS
        return tuple(tube(line, radius, _CURVE_COLOUR, False) for line in lines)

    @property
    def is_sheet(self) -> bool:
        return self.places.ndim > 1

    @property
    def winds_again(self) -> bool:
        """Whether it is a loop that goes round more than once."""
        return self.kind == LOOP and self.frequencies[:1] not in ((), (1,))

    @property
    def drawn_curve(self) -> Curve | None:
        """The fit, less any table of repeats: a wire through that would seem to wind."""
        curve = self.curve
        if curve is None or not self.repeats_every or curve.terms.period:
            return curve
        return curve.nearest(periods=curve.slow_periods(np.ptp(self.places)))

    def lines(self) -> list[Array]:
        """The drawn curve, or a net on the sheet, in its own axes."""
        if (curve := self.drawn_curve) is None:
            return []
        paths = (
            [strand for _, _, strand in net_on(self.places)] if self.is_sheet else [curve.path()]
        )
        return [(curve.at(path) - self.frame.centre) @ self.frame.read for path in paths]

    def period_near(self, turns: float) -> float:
        """The period at a place on the spectrum, or one nearby that stands out."""
        assert self.spectrum is not None
        known = self.spectrum.turns
        length = self.spectrum.length
        reach = max(0.5, known[-1] / 50)
        near = (one for one in self.periods if abs(length / one - turns) <= reach)
        return next(near, length / float(known[np.abs(known - turns).argmin()]))

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _REPORTED}


def strikingness(found: Geometry) -> tuple[bool, bool, bool, float, float]:
    """Lower for a plain shape of a rarer kind, then where it predicts unseen values better.

    A token's position comes after the columns that the table was made to study, since it is added
    to every table of tokens and nearly always has a shape. The logits come after other layers: a
    shape there is the answer itself.
    """
    return (
        found.is_faint,
        found.feature == POSITION,
        found.layer == "logits",
        -np.inf if found.hidden else -manifold_named(found.kind).interest,
        -round(found.unseen, 2),
    )


def most_striking(found: list[Geometry]) -> Geometry | None:
    shaped = (one for one in found if one.is_found)
    return min(shaped, key=strikingness, default=None)
