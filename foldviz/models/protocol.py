"""What foldviz asks of a network. A network is bound to the rows that it was opened on."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from foldviz.core.errors import unknown
from foldviz.core.values import Array, value

# From pooled vectors (rows, units) to several edited versions (versions, rows, units).
type Edit = Callable[[Array], Array]

LOGITS, CLASSES, TOKENS, PROBES = "logits", "classes", "tokens", "probes"


@value("Description")
class Description:
    """`layers` maps names to widths, in order. `key` changes whenever the numbers would.

    `LOGITS` and `PROBES` each answer their own question; `CLASSES` and `TOKENS` compete.
    In a `chain`, each layer is a function of the one before alone.
    """

    key: str
    summary: str
    layers: dict[str, int]
    outputs: tuple[str, ...] = ()
    output_kind: str = LOGITS
    notes: tuple[str, ...] = ()
    cannot_run: str | None = None
    cannot_read_text: str | None = None
    chain: bool = False
    reads_marks: bool = False  # whether a [[marked]] word in a text chooses the token
    takes_images: bool = False  # then a new "text" is an image's path

    @property
    def exclusive(self) -> bool:
        return self.output_kind in (CLASSES, TOKENS)

    @property
    def writes_text(self) -> bool:
        """Whether a text may be continued. A table of embeddings cannot tell until it is tried."""
        return self.output_kind == TOKENS or (self.reads_marks and not self.outputs)

    @property
    def is_runnable(self) -> bool:
        return not self.cannot_run and bool(self.outputs)

    def checked(self, layer: str) -> str:
        if layer not in self.layers:
            raise unknown("layer", layer, self.layers)
        return layer

    def verdicts(self, outputs: Array) -> Array:
        """Which outputs are on; the last axis runs over outputs."""
        if self.exclusive:
            return outputs.argmax(-1)[..., None] == np.arange(outputs.shape[-1])
        return outputs > 0


class Network(Protocol):
    description: Description

    def is_portable(self) -> bool:
        """Whether it can be sent to another process cheaply."""

    def is_instant(self, layer: str) -> bool:
        """Whether resuming from `layer` is quick enough to do for every frame."""

    def activations(self, layer: str) -> Array:
        """(rows, units), pooled; possibly memory-mapped, and never to be written to."""

    def outputs(self) -> Array:
        """(rows, outputs)."""

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        """Run the rest of the network on each edited version: (versions, rows, outputs)."""

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        """Of the outputs weighted by `weights` (rows, outputs), with respect to the layer."""

    def on_texts(self, texts: Sequence[str]) -> Network:
        """The same network, bound to these texts instead."""


class LanguageModel(Network, Protocol):
    """What a network whose `output_kind` is `TOKENS` can do besides."""

    tokens: list[int] | None  # those whose logits are its outputs

    def all_logits(self, layer: str, rows: Array, edit: Edit) -> Array:
        """As `resume`, for the whole vocabulary."""

    def token_names(self, tokens: list[int]) -> list[str]: ...

    def continued(
        self, layer: str, row: int, change: Array, new: tuple[int, ...], count: int
    ) -> tuple[tuple[int, ...], str]:
        """The `new` tokens after a row with `change` added, `count` longer, and their text."""
