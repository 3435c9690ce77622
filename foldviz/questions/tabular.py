"""Results that are plain tuples and dicts, and tables too."""

from foldviz.audit.comparison import Difference
from foldviz.audit.power import Tally
from foldviz.core.results import Result
from foldviz.core.values import Array
from foldviz.find.manifolds.result import Geometry


class Accuracies(dict[str, float], Result):
    """The model's own held-out accuracy, by feature."""


class FoldScores(dict[str, Array], Result):
    """Each probe's AUC on each fold."""


class Power(dict[str, Tally], Result):
    """How often each planted shape was found."""


class Geometries(tuple[Geometry, ...], Result):
    """Each variable's shape at each layer, variable by variable."""


class Comparison(tuple[Difference, ...], Result):
    """The cells of two models. `names` are those of the first and the second."""

    names = ("the first model", "the second")


class Nearest(tuple[Array, Array], Result):
    """Rows, the nearest first, and their distances."""
