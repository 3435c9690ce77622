"""Where a patch is made, and on how many rows."""

from dataclasses import dataclass

import numpy as np

from foldviz.core.values import Array
from foldviz.models.network import Edit, Network

_NUMBERS_AT_ONCE = 400_000  # rows times units, in one version: a sweep holds some sixty versions


@dataclass(frozen=True)
class Effort:
    rows: int
    control_rows: int
    controls: int
    sweep_steps: int


# A transformer costs thousands of times more a row than a small head.
SPARING = Effort(rows=32, control_rows=16, controls=6, sweep_steps=25)
FULL = Effort(rows=2000, control_rows=250, controls=20, sweep_steps=61)  # for a small head


@dataclass(frozen=True)
class PatchPoint:
    network: Network
    layer: str

    @property
    def effort(self) -> Effort:
        return FULL if self.network.is_instant(self.layer) else SPARING

    def blocks(self, rows: Array) -> list[Array]:
        """So that many versions of a wide layer fit in memory."""
        size = max(SPARING.rows, _NUMBERS_AT_ONCE // self.network.description.layers[self.layer])
        return np.split(rows, range(size, len(rows), size))

    def run(self, rows: Array, edit: Edit) -> Array:
        """(versions, rows, outputs)."""
        parts = [self.network.resume(self.layer, block, edit) for block in self.blocks(rows)]
        return np.concatenate(parts, axis=1)

    def shifted(self, rows: Array, changes: Array) -> Array:
        """The outputs with `changes` (versions, rows, units) added."""
        return self.network.resume(self.layer, rows, lambda x: x + changes)
