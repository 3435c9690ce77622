"""A place in a model, as plain data."""

import re
from dataclasses import dataclass, replace
from typing import Self

_INSIDE = re.compile(r"(?P<layer>.+)\.(?P<kind>head|neuron)(?P<number>\d+)")


@dataclass(frozen=True)
class Site:
    """A layer, such as `block3` or `block3.mlp`; or one attention `head` or one `neuron` of a
    block. In a small head, a neuron is a unit of the layer itself.

    With a `position`, it is that one token's state, counted from 0 or from −1 at the end. Without
    one, it is the layer as the study pools it.
    """

    layer: str
    head: int | None = None
    neuron: int | None = None
    position: int | None = None

    @classmethod
    def named(cls, name: str) -> Self:
        inside = _INSIDE.fullmatch(name)
        if inside is None:
            return cls(name)
        return cls(inside["layer"], **{inside["kind"]: int(inside["number"])})

    @property
    def name(self) -> str:
        """As in `block9.head1`. It leaves out the position."""
        if self.head is not None:
            return f"{self.layer}.head{self.head}"
        return self.layer if self.neuron is None else f"{self.layer}.neuron{self.neuron}"

    def at(self, position: int) -> Self:
        return replace(self, position=position)
