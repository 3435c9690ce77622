"""How the variation between values divides between the parts of a shape, with intervals."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import MARGIN, NEGLIGIBLE
from foldviz.find.manifolds.likelihood import OFFSETS, PERIOD, Fit, Term
from foldviz.find.manifolds.means import ValueMeans
from foldviz.find.manifolds.rows import effective_rank

_DRAWS = 1000  # of the errors, for the ends of a 95% interval to settle


@dataclass(frozen=True)
class Shares:
    """For each part: its estimated share, and then shares that the means would also allow."""

    draws: dict[str, Array]

    def of(self, *parts: str) -> Array:
        return sum((self.draws[part] for part in parts if part in self.draws), np.zeros(1 + _DRAWS))

    def reported(self) -> dict[str, Estimate]:
        """The largest first, without those that are negligible."""
        parts = sorted(self.draws, key=lambda part: -self.draws[part][0])
        return {one: estimate(self.draws[one]) for one in parts if self.draws[one][0] >= NEGLIGIBLE}


def estimate(draws: Array) -> Estimate:
    low, high = np.quantile(draws, [0.025, 0.975])
    return Estimate(float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0])))


def is_surely_more(first: Array, second: Array | float) -> bool:
    """By the common margin, taken as odds."""
    return bool(np.mean(first <= second) < np.exp(-MARGIN))


def part_name(term: Term) -> str:
    return period_name(term.period) if term.part == PERIOD else term.part


def period_name(period: float) -> str:
    return f"period {period:.4g}"


def shares_of(fit: Fit, means: ValueMeans) -> Shares:
    """Of what is left when the rows' noise is taken off."""
    likelihood = fit.of
    freedom = likelihood.freedom
    total = np.sum((likelihood.whitening @ means.quiet) ** 2) / likelihood.scale
    noise = np.sum(likelihood.whitening**2 @ means.noise) / likelihood.scale
    if means.group_errors is not None:
        errors = means.total * means.group_errors.covariance()
        noise = np.sum(likelihood.whitening * (likelihood.whitening @ errors)) / likelihood.scale
    energies: dict[str, float] = {}
    for term, energy in fit.energies.items():
        energies[part_name(term)] = energies.get(part_name(term), 0) + energy
    unexplained = max(0, total - sum(energies.values()))

    random = np.random.default_rng(0)
    rank = effective_rank(fit.surprise(likelihood.whitening @ means.quiet), freedom)
    # The variance of a squared length that lies in a pattern, for each unit of that length.
    jitter = 4 * unexplained / freedom / rank

    def drawn(energy: float, variance: float) -> Array:
        errors = np.append(0, random.standard_normal(_DRAWS))
        return (energy + errors * np.sqrt(variance)).clip(0)

    draws = {
        part: drawn(energy, jitter * (energy + unexplained / freedom))
        for part, energy in energies.items()
    }
    readings = 1 / freedom + 1 / max(1, means.row_noise.freedom)
    doubt = 2 * noise**2 * readings / means.noise_rank + jitter * max(0, unexplained - noise)
    draws[OFFSETS] = drawn(unexplained - noise, doubt) + draws.get(OFFSETS, 0)
    whole = sum(draws.values()) + 1e-30
    return Shares({part: own / whole for part, own in draws.items()})
