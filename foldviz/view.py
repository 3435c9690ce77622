"""What is being looked at: one small value, which bookmarks, undo and figures all share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from foldviz.core.errors import InputError
from foldviz.core.intervention import TO, Intervention

PCA, FEATURE, GEOMETRY, UNITS, PROBES, CLASS_MEANS, LINK, DIFFERENCE, TSNE = AXES_KINDS = (
    "pca",
    "feature",
    "geometry",
    "units",
    "probes",
    "classes",
    "link",
    "difference",
    "tsne",
)
COLOUR_KINDS = ("feature", "column", "prediction", "error", "logit")
HELD_OUT, SELECTED, TYPED = SCOPES = ("held-out", "selected", "typed")
NO_COLUMN = "nothing"  # in `without`: fit a variable alone, not with the other columns


@dataclass(frozen=True)
class Axes:
    """`names` are features for `probes`, or the column for `classes`. `sides` are two sets of
    rows for `difference`. `feature` and `link` follow the view's own feature. For `geometry`,
    `names` make up the variable, and `period` chooses a plane. For `pca`, `components` count from
    1, the units may be `standardised` first, and `refit` fits only the rows that the filter leaves.
    Both of those take out the effect of the columns `without`. `span` confines a shape to the
    values between two; by default all are shown, or the first few turns of a long helix."""

    kind: str = PCA
    names: tuple[str, ...] = ()
    units: tuple[int, ...] = ()
    sides: tuple[tuple[int, ...], ...] = ()
    period: float | None = None
    without: tuple[str, ...] = ()
    components: tuple[int, ...] = (1, 2, 3)
    standardised: bool = False
    refit: bool = False
    span: tuple[float, float] | None = None

    @property
    def variable(self) -> str:
        return ",".join(self.names)


@dataclass(frozen=True)
class Colour:
    """`name` is a feature, a column or an output; None follows the view's own feature."""

    kind: str = "feature"
    name: str | None = None


@dataclass(frozen=True)
class Patch:
    """Off while `setting` is empty; else it is (τ,), or a point. `kind` None suits the shape."""

    kind: str | None = None
    setting: tuple[float, ...] = ()
    scope: str = HELD_OUT


@dataclass(frozen=True)
class Filter:
    """`label` is a feature and the value to keep; `outcome` is `predicted`, `not predicted`,
    `wrong` or `right`, for the view's feature. `held_out` None hides training rows only where
    the axes were fitted to few of them. `hidden` are classes of the colouring `hidden_by`. A
    picture dims the rows that do not match `search`, and leaves out those that fail the rest."""

    search: str = ""
    regex: bool = False
    label: tuple[str, int] | None = None
    outcome: str | None = None
    held_out: bool | None = None
    isolated: tuple[int, ...] | None = None
    hidden: tuple[int, ...] = ()
    hidden_by: Colour | None = None


@dataclass(frozen=True)
class Camera:
    """An orthographic turntable. Angles are in degrees; `pan` is in half-heights of the picture.
    A `flat` picture has no light, haze or floor."""

    azimuth: float = 10.0
    elevation: float = 14.0
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)
    flat: bool = False


RAISED = Camera(25, 22)  # shows a loop's depth
INTO_THE_FOLD = Camera(348, 16)  # from further round, one wall would be edge-on
FLAT = Camera(0, 0, flat=True)


@dataclass(frozen=True)
class Look:
    """`point_size` is a factor. `colours` replace the legend's, and `axis_names` the axes', in
    order; an empty one stays as it is."""

    point_size: float = 1.0
    opacity: float = 1.0
    colours: tuple[str, ...] = ()
    axis_names: tuple[str, ...] = ()
    images: bool = True  # in place of some of the points, if the rows are images
    box: bool = True  # with its floor and the names of its axes
    legend: bool = True
    names: bool = True  # beside the points that there is room to name
    faint_rows: bool = True  # behind a variable's shape

    def __post_init__(self) -> None:
        if not (0.1 <= self.point_size <= 10 and 0.01 <= self.opacity <= 1):
            raise InputError("The point size runs from 0.1 to 10, and the opacity from 0.01 to 1.")


@dataclass(frozen=True)
class SecondPicture:
    """A second picture beside the first, differing in layer or colour; None means the same."""

    layer: str | None = None
    colour: Colour | None = None


@dataclass(frozen=True)
class View:
    """`arrangement` orders and signs the axes, counting from 1. `overlay` is `shape`,
    `loops` or `surface`, and `relief` flattens the surface from 1 to 0. `output` is the output or
    pair to follow, where the feature's own is not wanted. `deep` asks for a longer search.
    `across` is the column that transfer is measured across."""

    layer: str
    feature: str | None = None
    axes: Axes = Axes()
    colour: Colour = Colour()
    patch: Patch = Patch()
    filter: Filter = Filter()
    camera: Camera = Camera()
    selection: tuple[int, ...] = ()
    text: str = ""
    arrangement: tuple[int, int, int] = (1, 2, 3)
    overlay: str | None = None
    relief: float = 1.0
    output: tuple[str, ...] | None = None
    deep: bool = False
    twin: SecondPicture | None = None
    across: str | None = None
    look: Look = Look()

    @property
    def patched_rows(self) -> tuple[tuple[int, ...] | None, str | None]:
        """The rows or the text that the patch is confined to; neither means the held-out rows."""
        scope = self.patch.scope
        return self.selection if scope == SELECTED else None, self.text if scope == TYPED else None

    @property
    def subject(self) -> str | None:
        """The column that a patch or a steer changes."""
        return self.axes.variable if self.axes.kind == GEOMETRY else self.feature

    @property
    def intervention(self) -> Intervention:
        """On a variable's own axes, it is a steer unless the patch names another kind."""
        is_on_geometry = self.axes.kind == GEOMETRY
        rows, text = self.patched_rows
        return Intervention(
            layer=self.layer,
            feature=self.subject or "",
            kind=self.patch.kind or (TO if is_on_geometry else None),
            setting=self.patch.setting,
            rows=rows,
            text=text,
            without=self.axes.without if is_on_geometry else (),
            deep=self.deep,
            guide=self.output,
        )

    def with_patch(self, **changes: Any) -> View:
        return replace(self, patch=replace(self.patch, **changes))


@dataclass(frozen=True)
class Bookmark:
    name: str
    view: View


_PARTS = {
    "axes": Axes,
    "colour": Colour,
    "patch": Patch,
    "filter": Filter,
    "camera": Camera,
    "twin": SecondPicture,
    "hidden_by": Colour,
    "look": Look,
}


def view_to_json(part: Any, in_full: bool = False) -> Any:
    """A view, or a part of one. Unless `in_full`, only what differs from the defaults."""
    if not is_dataclass(part):
        return part
    return {
        one.name: view_to_json(getattr(part, one.name), in_full)
        for one in fields(part)
        if in_full or getattr(part, one.name) != one.default
    }


def view_from_json(content: Any, kind: Any = View) -> Any:
    if isinstance(content, dict):
        return kind(**{key: view_from_json(part, _PARTS.get(key)) for key, part in content.items()})
    if isinstance(content, list | tuple):
        return tuple(view_from_json(part, None) for part in content)
    return content


def restyled_view(view: View, looks: Mapping[str, Any]) -> View:
    """`looks` names fields of `Look`; a list of names may be one text with commas."""
    lists = {
        name: tuple(map(str.strip, part.split(",")) if isinstance(part, str) else part)
        for name, part in looks.items()
        if name in ("colours", "axis_names")
    }
    return replace(view, look=replace(view.look, **{**looks, **lists}))
