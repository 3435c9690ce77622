"""What is known of a network without running it."""

import numpy as np

from foldviz.core.errors import unknown
from foldviz.core.values import Array, value

# The kinds of output.
LOGITS = "logits"
CLASSES = "classes"
TOKENS = "tokens"
PROBES = "probes"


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
