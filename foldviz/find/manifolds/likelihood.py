"""The one measure by which rival explanations of some means are compared.

An explanation is a sum of terms, such as a trend or a circle, and of each value's own offset. Each
term's patterns point in unknown directions of the layer, so it is a variance component: only how
much it varies is fitted, by restricted maximum likelihood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import NEGLIGIBLE
from foldviz.find.manifolds.means import ValueMeans

TREND, PERIOD, GROUPS, OFFSETS = "trend", "period", "groups", "offsets"  # the parts of a shape
_MOST_STEPS = 40  # of Fisher scoring, which usually takes under ten
_SETTLED = 1e-3  # a gain in log-likelihood for each direction, below which scoring stops


@dataclass(frozen=True, eq=False)
class Term:
    """`patterns` are (values, any). Each row of `spectra` gives their relative variances, and has
    a weight of its own. `search` is the log of how many others were tried for each such row."""

    part: str
    patterns: Array
    spectra: Array
    search: float = 0.0
    period: float = 0.0


class Likelihood:
    """`whitening` (values - 1, values) takes out the mean, and evens out the values' errors.
    `width` is the layer's."""

    def __init__(self, points: Array, whitening: Array, width: int) -> None:
        self.whitening = whitening
        self.width = width
        self.freedom = len(whitening)
        whitened = whitening @ points
        self.scale = float(np.sum(whitened**2)) / self.freedom or 1.0
        self.points = whitened / np.sqrt(self.scale)
        self.products = self.points.T @ self.points
        self._whitened: dict[Term, Array] = {}

    def whitened(self, term: Term) -> Array:
        if term not in self._whitened:
            self._whitened[term] = self.whitening @ term.patterns
        return self._whitened[term]

    def fit(self, terms: Sequence[Term], search: float = 0.0) -> Fit:
        return Fit(self, tuple(terms), search)


class Fit:
    """It works in the span of its terms' patterns; outside that there are only offsets."""

    def __init__(self, likelihood: Likelihood, terms: tuple[Term, ...], search: float) -> None:
        from scipy.linalg import block_diag

        self.terms = terms
        self.of = likelihood
        self._own_search = search
        nothing = np.zeros((likelihood.freedom, 0))
        self.basis, self.patterns = np.linalg.qr(
            np.hstack([nothing, *map(likelihood.whitened, terms)])
        )
        spectra = block_diag(np.zeros((0, 0)), *(term.spectra for term in terms))
        sizes = spectra @ np.sum(self.patterns**2, axis=0)
        self.spectra = spectra / sizes.clip(1e-30)[:, None]
        self.points = self.basis.T @ likelihood.points
        self.outside = likelihood.freedom - len(self.points)
        self.offset, self.weights, self.value = self._maximised()
        searches = np.repeat([term.search for term in terms], [len(t.spectra) for t in terms])
        # The scales of a trend stand in for one another, so they count as one weight.
        is_trend = np.repeat([t.part == TREND for t in terms], [len(t.spectra) for t in terms]) > 0
        is_used = self.weights > 0
        self.size = int(np.sum(is_used & ~is_trend) + np.any(is_used & is_trend))
        self.search = search + float(searches[is_used].sum())
        self.cost = self.size + self.search

    def with_terms(self, terms: Sequence[Term]) -> Fit:
        """With those in place of its own."""
        return self.of.fit(terms, self._own_search)

    def plus(self, *terms: Term) -> Fit:
        return self.with_terms([*self.terms, *terms]) if terms else self

    def _covariance(self, offset: float, weights: Array) -> Array:
        structured = (self.patterns * (weights @ self.spectra)) @ self.patterns.T
        return structured + offset * np.eye(len(structured))

    def _maximised(self) -> tuple[float, Array, float]:
        gram = self.points @ self.points.T + NEGLIGIBLE * np.eye(len(self.points))
        left = max(0, self.of.freedom - np.sum(self.points**2)) + NEGLIGIBLE * self.outside
        trial = np.append(1 + NEGLIGIBLE, np.zeros(len(self.spectra)))
        best = trial
        value = -np.inf
        for _ in range(_MOST_STEPS):
            covariance = self._covariance(trial[0], trial[1:])
            precision = np.linalg.inv(covariance)
            size = np.linalg.slogdet(covariance)[1] + self.outside * np.log(trial[0])
            reached = -(size + np.sum(precision * gram) + left / trial[0]) / 2
            gain = reached - value
            if gain < -_SETTLED:
                trial = (trial + best) / 2
                continue
            best = trial
            value = reached
            if gain < _SETTLED:
                break
            trial = self._scoring_step(precision, gram, left, trial[0])
        return float(best[0]), best[1:], float(value)

    def _scoring_step(self, precision: Array, gram: Array, left: float, offset: float) -> Array:
        from scipy.optimize import nnls

        weighted = precision @ self.patterns
        information = np.empty((1 + len(self.spectra),) * 2)
        information[0, 0] = np.sum(precision**2) + self.outside / offset**2
        information[0, 1:] = information[1:, 0] = self.spectra @ np.sum(weighted**2, axis=0)
        information[1:, 1:] = self.spectra @ (self.patterns.T @ weighted) ** 2 @ self.spectra.T
        seen = np.append(
            np.sum(precision * (gram @ precision)) + left / offset**2,
            self.spectra @ np.sum(weighted * (gram @ weighted), axis=0),
        )
        # The offsets' variance is counted from its floor, so that every unknown is at least 0.
        seen -= NEGLIGIBLE * information[0]
        units = np.sqrt(np.diag(information)) + 1e-30
        root = np.linalg.cholesky(information / np.outer(units, units) + 1e-9 * np.eye(len(units)))
        weights = nnls(root.T, np.linalg.solve(root, seen / units), maxiter=1000)[0] / units
        weights[0] += NEGLIGIBLE
        return weights

    @cached_property
    def precision(self) -> Array:
        return np.linalg.inv(self._covariance(self.offset, self.weights))

    def surprise(self, vectors: Array) -> Array:
        """Whitened `vectors`, times the inverse of the fitted covariance."""
        inside = self.basis.T @ vectors
        outside = vectors - self.basis @ inside
        return outside / self.offset + self.basis @ (self.precision @ inside)

    @cached_property
    def directions(self) -> float:
        """How many independent directions would leave a misfit as large as this one's. It is
        judged on the large parts and on the small, and the fewer counts."""
        freedom = self.of.freedom
        covariance = self._covariance(self.offset, self.weights)
        blurred = covariance - NEGLIGIBLE * np.eye(len(covariance))
        rest = self.offset - NEGLIGIBLE
        left = freedom - np.sum(self.points**2)
        size = np.sum(blurred**2) + self.outside * rest**2
        overlap = np.sum(self.points * (blurred @ self.points)) + rest * left
        misfit = np.sum(self.of.products**2) - 2 * overlap + size
        by_large_parts = (freedom**2 + size) / max(misfit, 1e-12)

        surprise = self.surprise(self.of.points)
        products = self.of.points.T @ surprise
        inverse_trace = np.trace(self.precision) + self.outside / self.offset
        inverse_size = np.sum(self.precision**2) + self.outside / self.offset**2
        squares = np.sum(products**2) + 2 * NEGLIGIBLE * np.sum(surprise**2)
        squares += NEGLIGIBLE**2 * inverse_size
        misfit = squares - 2 * (np.trace(products) + NEGLIGIBLE * inverse_trace) + freedom
        entries = freedom * (freedom + 1)
        by_small_parts = entries / max(misfit, 1e-12)

        unfitted = max(1 - 2 * (1 + np.sum(self.weights > 0)) / entries, 1 / entries)
        return float(np.clip(unfitted * min(by_large_parts, by_small_parts), 1, self.of.width))

    def score(self, directions: float) -> float:
        return directions * self.value - self.cost

    @cached_property
    def energies(self) -> dict[Term, float]:
        """The sum of squares that each term is expected to hold, given the means."""
        variances = self.weights @ self.spectra
        weighted = self.precision @ self.patterns
        loadings = variances[:, None] * (weighted.T @ self.points)
        doubt = np.diag(variances) - np.outer(variances, variances) * (self.patterns.T @ weighted)
        moments = (loadings @ loadings.T + doubt) * (self.patterns.T @ self.patterns)
        ends = np.cumsum([term.patterns.shape[1] for term in self.terms])
        starts = np.append(0, ends)[:-1]
        own = np.array([moments[at, at].sum() for at in map(slice, starts, ends, strict=True)])
        # Terms that overlap do not add up, so they share out what they hold together.
        together = own * moments.sum() / max(own.sum(), 1e-30)
        return dict(zip(self.terms, together.tolist(), strict=True))

    @property
    def parts(self) -> set[str]:
        return {term.part for term in self.terms}

    def held(self, *parts: str) -> float:
        """The share of the means' whole variation, noise included, in the terms of those parts."""
        held = sum(energy for term, energy in self.energies.items() if term.part in parts)
        return held / self.of.freedom


def lead(fit: Fit, *rivals: Fit) -> float:
    """The log-likelihood by which `fit` beats its best rival, less what it spent on searching."""
    directions = max(one.directions for one in (fit, *rivals))
    return fit.score(directions) - max(rival.score(directions) for rival in rivals)


def best_of(*fits: Fit) -> Fit:
    directions = max(fit.directions for fit in fits)
    return max(fits, key=lambda fit: fit.score(directions))


def lead_over_no_order(fit: Fit) -> float:
    """Judged by how the means vary whatever their order, so a lucky fit cannot flatter itself."""
    unordered = fit.of.fit(())
    return fit.score(unordered.directions) - unordered.score(unordered.directions)


def chance_with_no_order(*fits: Fit) -> float:
    """Of the best of these fits doing so well, by Wilks' theorem."""
    from scipy.special import chdtrc

    unordered = fits[0].of.fit(())

    def chance(fit: Fit) -> float:
        ratio = unordered.directions * (fit.value - unordered.value)
        return float(chdtrc(max(1, fit.size), max(0, 2 * ratio)) * np.exp(min(fit.search, 600)))

    return min(1.0, len(fits) * min(map(chance, fits)))


def centring(whitening: Array) -> Array:
    """`whitening` (values, values), less the one row that the values' mean would take."""
    constant = whitening.sum(1)
    mirror = constant / np.linalg.norm(constant)
    mirror[0] += np.copysign(1, mirror[0])
    return (whitening - np.outer(mirror, mirror @ whitening) / abs(mirror[0]))[1:]


def likelihood_of(means: ValueMeans, variances: Array) -> Likelihood:
    """Where values share groups, what those could cause by chance counts for less."""
    from scipy.linalg import solve_triangular

    whitening = np.diag(variances**-0.5)
    if means.group_errors is not None:
        errors = means.total * means.group_errors.covariance()
        root = np.linalg.cholesky(np.diag(variances) + errors)
        whitening = solve_triangular(root, np.eye(len(root)), lower=True)
    return Likelihood(means.components, centring(whitening), means.quiet.shape[1])
