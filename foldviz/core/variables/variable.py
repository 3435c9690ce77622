"""What every kind of variable can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.unit import Unit
from foldviz.core.scoring.metrics import Metric
from foldviz.core.values import Array
from foldviz.core.variables.colouring import Colouring


@dataclass(frozen=True)
class Variable(ABC):
    """`values` has one entry for each row, in its own `unit`; NaN where it is missing."""

    kind: ClassVar[str]
    name: str
    values: Array
    unit: Unit = field(default=PLAIN, kw_only=True)

    @abstractmethod
    def encoding(self, values: Array) -> Array:
        """(rows, k) numbers that a linear model can be fitted to."""

    @abstractmethod
    def features(self) -> tuple[Feature, ...]:
        """What the audit probes for it."""

    @abstractmethod
    def spelt(self, value: Any) -> str:
        """A value as a user would write it."""

    @abstractmethod
    def colouring(self, rows: Array, limits: tuple[float, float] | None = None) -> Colouring:
        """`limits` overrides the range of a ramp."""

    @property
    def is_ordered(self) -> bool:
        """Whether its values have an order of their own."""
        return True

    @property
    def cycle(self) -> float | None:
        """The period after which its values come round again."""
        return None

    @property
    def numbers(self) -> tuple[Variable, ...]:
        """Itself, or the two of a pair."""
        return (self,)

    def assumptions(self) -> list[str]:
        """What a user should know of how it was read."""
        return []

    @property
    def known(self) -> Array:
        """Which rows have a value."""
        return ~np.isnan(self.values.reshape(len(self.values), -1).sum(1))


@dataclass(frozen=True)
class Feature(Variable):
    """A variable that is one number a row, so one probe can read it. It is from `column`."""

    metric: ClassVar[Metric]
    column: str

    @cached_property
    def targets(self) -> Array:
        """What a probe is fitted to."""
        return self.encoding(self.values)[:, 0]

    @cached_property
    def classes(self) -> Array:
        """The rows as two classes, for stratifying a split and for telling shapes."""
        return self.metric.two_classes(self.targets, self.targets)

    @property
    @abstractmethod
    def class_names(self) -> tuple[str, str]:
        """What to call the absent and the present class."""

    @property
    def aliases(self) -> tuple[str, ...]:
        """Other names that a model may have for it, among classes that compete."""
        return ()

    @property
    def exported_name(self) -> str:
        """The heading of its `values` in a table."""
        return self.name

    def features(self) -> tuple[Feature, ...]:
        return (self,)
