"""A shape that the search looks for, and the list of them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from foldviz.core.values import Array
from foldviz.find.hidden.fits import Fit
from foldviz.find.hidden.proposals import Proposals
from foldviz.find.hidden.shape import HiddenShape
from foldviz.numerics.probes.sample import Sample


@dataclass(frozen=True, kw_only=True)
class SoughtShape(HiddenShape):
    """To add one, subclass this, give it a tag with `@value`, and append it to `SHAPES`."""

    is_fitted_last: ClassVar[bool] = False  # on subspaces that the other shapes have tuned

    @classmethod
    @abstractmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        """Its fits to the proposed subspaces, with an objection to each that is not this shape."""

    @classmethod
    def settles(cls, sample: Sample, proposals: Proposals) -> bool:
        """Whether it fits so well already that no better subspace could unseat it."""
        return False

    @classmethod
    def contest(cls, fits: list[Fit], sample: Sample, proposals: Proposals) -> list[Fit]:
        """All shapes' fits, with any objections that it has on seeing its rivals."""
        return fits

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array | None:
        """Noise-free points (rows, axes) of about unit spread that encode `labels` this way.
        `turns` chooses among its forms. None if it cannot be planted."""
        return None


SHAPES: list[type[SoughtShape]] = []
