"""What to change in a layer, as plain data."""

from dataclasses import dataclass, replace

# A patch overwrites coordinates in a feature's subspace.
AXIS = "axis"
RAW = "raw"
MAGNITUDE = "magnitude"
ANGLE = "angle"
RADIUS = "radius"
POINT = "point"
# A steer sets a variable's value, or adds to it.
TO = "to"
BY = "by"
STEERS = (TO, BY)

CURVE = "curve"
STRAIGHT = "straight"


@dataclass(frozen=True)
class Intervention:
    """A patch or a steer of any column, on `text`, on `rows`, or else on held-out rows.

    It is off while `setting` is empty; else that is (τ,), or a point. With no `kind`, it takes the
    one that suits the shape. A steer follows a `path`, perhaps only round the circles of some
    `periods`, along a shape that was fitted `without` the effect of some columns. `deep` and
    `guide` say which search of a hidden feature gives its subspace.
    """

    layer: str
    feature: str
    kind: str | None = None
    setting: tuple[float, ...] = ()
    rows: tuple[int, ...] | None = None
    text: str | None = None
    path: str = CURVE
    periods: tuple[float, ...] = ()
    without: tuple[str, ...] = ()
    deep: bool = False
    guide: tuple[str, ...] | None = None

    @property
    def is_steer(self) -> bool:
        return self.kind in STEERS

    @property
    def unset(self) -> Intervention:
        return replace(self, setting=())
