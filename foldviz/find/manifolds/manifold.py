"""A kind of shape that a variable's values can lie on, and the list of them."""

from collections.abc import Callable
from dataclasses import dataclass

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.find.manifolds.curve import CurveFit
from foldviz.find.manifolds.names import tied_in
from foldviz.find.manifolds.ordered import OrderedMeans


@dataclass(frozen=True)
class Form:
    """What a kind makes of some means. `fit` is None if no smooth path joins them. `ties` are the
    kinds that it fails to beat, and `runs` the values at which each run starts. `share` is drawn as
    in `Shares`, and is by default that of the trend and the periods."""

    fit: CurveFit | None
    frequencies: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    ties: tuple[str, ...] = ()
    runs: tuple[int, ...] = ()
    share: Array | None = None


@dataclass(frozen=True)
class Manifold:
    """To add one, insert it in `MANIFOLDS` before any kind that it should win over.

    `recognise` is given means that are known to be in order, and returns None unless they are of
    this kind. `predicate` follows the variable's name, as in "month lies on a loop", and `meaning`
    explains that with no statistics. A summary leads with the kind of the highest `interest`.
    """

    name: str
    phrase: str
    predicate: str
    meaning: str
    interest: float
    recognise: Callable[[OrderedMeans], Form | None] | None = None


MANIFOLDS: list[Manifold] = []


def manifold_named(name: str) -> Manifold:
    if len(tied := tied_in(name)) > 1:
        return _tie(name, [manifold_named(one) for one in tied])
    for manifold in MANIFOLDS:
        if manifold.name == name:
            return manifold
    raise InputError(f"This study holds a {name!r}; import the module that defines that first.")


def _tie(name: str, tied: list[Manifold]) -> Manifold:
    *firsts, last = (one.phrase for one in tied)
    phrase = f"{', '.join(firsts)} or {last}"
    meaning = f"The rows cannot settle whether it forms {phrase}."
    interest = min(one.interest for one in tied)  # so it leads only by predicting better
    return Manifold(name, phrase, f"forms {phrase}", meaning, interest)


def first_recognised(ordered: OrderedMeans) -> tuple[Manifold, Form]:
    """There always is one, since any ordered means lie on an open curve."""
    return next(
        (manifold, form)
        for manifold in MANIFOLDS
        if manifold.recognise and (form := manifold.recognise(ordered))
    )
