"""Whether a pair of numbers lies on a sheet, and not on one mix of the two or in a few clusters."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds import terms
from foldviz.find.manifolds.curve import orthonormal
from foldviz.find.manifolds.likelihood import GROUPS, TREND, Fit, Term, best_of, lead, likelihood_of
from foldviz.find.manifolds.means import ValueMeans

_ANGLES = 180  # at which the two numbers are mixed
_MIX_DEGREE = 5  # of the polynomial by which each mix is judged
_MOST_CLUSTERS = 32  # with more, they are as good as a map
_CUTS = 3  # of a tree of clusters, since it is seldom plain where they end
_HALF_TURNS = 4  # in each direction, for the finest bend of a sheet
_BELLS = (0.5, 1.0)  # widths of a sheet's spectra, in turns


@dataclass(frozen=True)
class SheetContest:
    """The log-likelihood by which a `sheet` beats each rival, and the part of its variance that
    `remains` beside the clusters."""

    sheet: Fit
    over_one_mix: float
    over_clusters: float
    remains: float


def sheet_contest(means: ValueMeans) -> SheetContest:
    likelihood = likelihood_of(means, means.unordered_variances)
    places = (means.places - means.places.min(0)) / np.ptp(means.places, axis=0)
    surface = [*(terms.line(along) for along in places.T), _bends(places)]
    along = _best_mix(places, means.components)
    mix = [terms.line(along), terms.bends(along, False, len(places) ** 0.5 / 4)]
    lookups = _lookups(means)

    def lead_over(rival: list[Term]) -> tuple[Fit, float]:
        sheet = best_of(likelihood.fit([*surface, *rival]), alone)
        return sheet, lead(sheet, likelihood.fit(rival))

    alone = likelihood.fit(surface)
    sheet, over_clusters = lead_over(lookups)
    remains = sheet.held(TREND) / max(alone.held(TREND), 1e-30)
    return SheetContest(sheet, lead_over(mix)[1], over_clusters, remains)


def _bends(places: Array) -> Term:
    halves = range(-_HALF_TURNS, _HALF_TURNS + 1)
    turns = np.array([(u, v) for u in halves for v in halves if (u, v) > (0, 0)]) / 2
    angles = 2 * np.pi * places @ turns.T
    paces = np.tile(np.linalg.norm(turns, axis=1), 2)
    spectra = np.exp(-0.5 * (paces / np.array(_BELLS)[:, None]) ** 2)
    return Term(TREND, np.hstack([np.cos(angles), np.sin(angles)]), spectra)


def _best_mix(places: Array, points: Array) -> Array:
    """From 0 to 1, along the direction of the plane whose value says most of the means."""

    def mixed(angle: float) -> Array:
        along = places @ (np.cos(angle), np.sin(angle))
        return (along - along.min()) / (np.ptp(along) or 1)

    def explained(along: Array) -> float:
        basis = orthonormal(np.polynomial.legendre.legvander(2 * along - 1, _MIX_DEGREE))
        return float(np.sum((basis.T @ points) ** 2))

    return max(map(mixed, np.arange(_ANGLES) * np.pi / _ANGLES), key=explained)


def _lookups(means: ValueMeans) -> list[Term]:
    """Clusters of the means and of the places, and a table for each number with few values."""
    count = len(means)
    most = min(_MOST_CLUSTERS, count // 3)
    standard = means.places / means.places.std(0)
    widest = means.components[:, : _MOST_CLUSTERS // 2]
    # A cluster of the means that is a region of the map is described by its middle.
    found = [
        terms.classes(GROUPS, codes, (1 + codes.max()) * np.log(count))
        for codes in _clusterings(widest, most)
    ]
    found += [terms.classes(GROUPS, own, np.log(most)) for own in _clusterings(standard, most)]
    few = (own for own in means.places.T if len(np.unique(own)) <= most)
    return found + [terms.classes(GROUPS, own, 0) for own in few]


def _clusterings(points: Array, most: int) -> list[Array]:
    """Ward's tree, cut where its branches are longest."""
    from scipy.cluster.hierarchy import fcluster, linkage

    tree = linkage(points, "ward")
    heights = tree[::-1, 2] + 1e-30
    counts = 2 + np.argsort(heights[1:most] / heights[: most - 1])[:_CUTS]
    return [fcluster(tree, count, "maxclust") - 1 for count in counts]
