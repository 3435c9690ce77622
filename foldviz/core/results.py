"""What every result that a user gets can do: become a data frame, and show itself in a notebook."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from foldviz.core.values import Array

# Named as text, like the makers of figures, so that measuring never loads the code that draws.
_PRESENTER = "foldviz.figures.notebook"


def presented(how: str, shown: object) -> Any:
    """`shown` as a data frame or as HTML, made by the presenter's function of that name."""
    return resolve_name(f"{_PRESENTER}:{how}")(shown)


@dataclass(frozen=True)
class Origin:
    """What was asked, which the result itself may not record. Only a variable's shape keeps its
    `study`, and a way to `read_means` from it; any other result lets the model be freed."""

    layer: str = ""
    feature: str = ""
    without: tuple[str, ...] = ()
    study: Any = None
    read_means: Callable[[], Array] | None = None


class Result:
    """Its `origin` is no field, so it is neither saved nor compared."""

    origin = Origin()

    def to_frame(self) -> Any:
        """Its numbers, as a pandas data frame."""
        return presented("as_frame", self)

    def _repr_html_(self) -> str:
        return presented("as_html", self)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"origin": replace(self.origin, study=None, read_means=None)}


def traced[Found](result: Found, origin: Origin) -> Found:
    """The same result, which now knows its origin."""
    vars(result)["origin"] = origin  # a frozen dataclass refuses plain assignment
    return result
