"""What is being looked at: one small value, which bookmarks, undo and figures all share."""

from foldviz.values import value

PCA, FEATURE, UNITS, PROBES, CLASS_MEANS, LINK, DIFFERENCE, TSNE = AXES_KINDS = (
    "pca",
    "feature",
    "units",
    "probes",
    "classes",
    "link",
    "difference",
    "tsne",
)
COLOUR_KINDS = ("feature", "column", "prediction", "error", "logit")
HELD_OUT, SELECTED, TYPED = SCOPES = ("held-out", "selected", "typed")


@value
class Axes:
    """`names` are features for `probes`, or the column for `classes`. `sides` are two sets of
    rows for `difference`. `feature` and `link` follow the view's own feature."""

    kind: str = PCA
    names: tuple[str, ...] = ()
    units: tuple[int, ...] = ()
    sides: tuple[tuple[int, ...], ...] = ()


@value
class Colour:
    """`name` is a feature, a column or an output; None follows the view's own feature."""

    kind: str = "feature"
    name: str | None = None


@value
class Patch:
    """Off while `setting` is empty; else it is (τ,), or a point. `kind` None suits the shape."""

    kind: str | None = None
    setting: tuple[float, ...] = ()
    scope: str = HELD_OUT


@value
class Filter:
    """`label` is a feature and the value to keep; `outcome` is `predicted`, `not predicted`,
    `wrong` or `right`, for the view's feature. `held_out` None hides training rows only where
    the axes would flatter them."""

    search: str = ""
    regex: bool = False
    label: tuple[str, int] | None = None
    outcome: str | None = None
    held_out: bool | None = None
    isolated: tuple[int, ...] | None = None


@value
class Camera:
    """An orthographic turntable. Angles are in degrees; `pan` is in half-heights of the picture."""

    azimuth: float = 10.0
    elevation: float = 14.0
    zoom: float = 1.0
    pan: tuple[float, float] = (0.0, 0.0)


RAISED = Camera(25, 22)  # shows a surface's or a loop's depth


@value
class Twin:
    """A second picture beside the first, differing in layer or colour; None means the same."""

    layer: str | None = None
    colour: Colour | None = None


@value
class View:
    """`arrangement` orders and signs the axes, counting from 1. `overlay` is `loops` or
    `surface`, and `relief` flattens the surface from 1 to 0. `output` is the output or pair to
    follow, where the feature's own is not wanted."""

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
    twin: Twin | None = None

    @property
    def patched_rows(self) -> tuple[tuple[int, ...] | None, str | None]:
        """The rows or the text that the patch is confined to; neither means the held-out rows."""
        scope = self.patch.scope
        return self.selection if scope == SELECTED else None, self.text if scope == TYPED else None


@value
class Bookmark:
    name: str
    view: View
