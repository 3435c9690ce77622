"""A chain of linear layers, in NumPy, so that the window can run it without torch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.site import Site
from foldviz.core.values import Array, digest, value
from foldviz.io.arrays.stored import Stored, loaded
from foldviz.models.agreement import SAME_MODEL, agree
from foldviz.models.description import Description
from foldviz.models.encoder import encode
from foldviz.models.network import Edit, Network, Run, Visits
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import Folders, SavedNetwork

_BLOCK = 16_384  # rows run at once, which bounds the memory that the layers on the way take
_SMALL_LAYER = 10**7  # bytes; a smaller layer stays in memory when another is asked for
_STEP = 1e-6  # of the central difference that gives an activation's slope, taken in float64


def _sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _gelu(x: Array) -> Array:
    from scipy.special import ndtr

    return x * ndtr(x)


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": _gelu,
    "silu": lambda x: x * _sigmoid(x),
    "leaky_relu": lambda x: np.maximum(x, 0.01 * x),
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
    "tanh": np.tanh,
    "sigmoid": _sigmoid,
    "identity": lambda x: x,
}


@value("Mlp")
class Mlp:
    """`weights` are (outputs, inputs), as in torch. Depth 0 is the input."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    activation: str = "relu"

    def __post_init__(self) -> None:
        if self.activation not in ACTIVATIONS:
            raise unknown("activation", self.activation, ACTIVATIONS)

    @property
    def layers(self) -> dict[str, int]:
        hidden = {f"hidden{at}": len(bias) for at, bias in enumerate(self.biases[:-1])}
        return {"input": self.weights[0].shape[1], **hidden, "logits": len(self.biases[-1])}

    @property
    def key(self) -> str:
        return digest(self.activation, *self.weights, *self.biases)

    def depth(self, layer: str) -> int:
        return list(self.layers).index(layer)

    def run(self, x: Array, start: int = 0, stop: int | None = None) -> Array:
        flat = np.asarray(x, np.float32).reshape(-1, x.shape[-1])
        for at in range(start, len(self.weights) if stop is None else stop):
            flat = flat @ self.weights[at].T
            flat += self.biases[at]
            if at < len(self.weights) - 1:
                flat = ACTIVATIONS[self.activation](flat)
        return flat.reshape(*x.shape[:-1], -1)

    def gradients(self, x: Array, start: int, weights: Array) -> Array:
        activate = ACTIVATIONS[self.activation]
        slopes = []
        for at in range(start, len(self.weights) - 1):
            before = (x @ self.weights[at].T + self.biases[at]).astype(np.float64)
            rise = activate(before + _STEP) - activate(before - _STEP)
            slopes.append(rise / (2 * _STEP))
            x = activate(before)
        for matrix in reversed(self.weights[start:]):
            weights = weights @ matrix * (slopes.pop() if slopes else 1)
        return weights.astype(np.float32)


@dataclass
class MlpNetwork(Network):
    """`encoder` names the model that made `inputs` from texts, if one did. With `first_text`,
    that of row 0, it is checked to be the same model still."""

    description: Description
    mlp: Mlp
    inputs: Stored
    encoder: str | None = None
    device: str = "cpu"
    first_text: str | None = None
    _recent: dict[str, Array] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        outputs = {name: layer for name, layer in self._recent.items() if name == "logits"}
        return vars(self) | {"_recent": outputs}

    def is_portable(self) -> bool:
        return True

    def is_instant(self, layer: str) -> bool:
        return True

    def activations(self, layer: str) -> Array:
        states = self._recent.get(layer)
        if states is None:
            states = loaded(self.inputs)
            if depth := self.mlp.depth(layer):
                blocks = (states[start : start + _BLOCK] for start in range(0, len(states), _BLOCK))
                states = np.concatenate([self.mlp.run(block, 0, depth) for block in blocks])
            recent = self._recent.items()
            retained = {
                name: old for name, old in recent if name == "logits" or old.nbytes < _SMALL_LAYER
            }
            self._recent = retained | {layer: states}
        return states

    def outputs(self) -> Array:
        return self.activations("logits")

    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> Run:
        return self.run_on(self.activations("input")[rows], edits, reads)

    def run_on(self, x: Array, edits: Mapping[Site, Edit], reads: Sequence[Site]) -> Run:
        """As `run`, on these inputs."""
        visits = Visits(self.description, edits, reads)
        x = visits.at("input", np.asarray(x, np.float32))
        for depth, layer in enumerate(list(self.mlp.layers)[1:]):
            x = visits.at(layer, self.mlp.run(x, depth, depth + 1))
        return Run(x, visits.states)

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        edited = edit(np.asarray(self.activations(layer)[rows], np.float32))
        return self.mlp.run(edited, self.mlp.depth(layer))

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        return self.mlp.gradients(self.activations(layer)[rows], self.mlp.depth(layer), weights)

    def on_texts(self, texts: Sequence[str]) -> MlpNetwork:
        if self.encoder is None:
            raise InputError(self.description.cannot_read_text)
        if self.first_text is not None:
            again = encode(self.encoder, [self.first_text], self.device)
            if not agree(again, self.activations("input")[:1], SAME_MODEL):
                raise InputError(
                    f"{Path(self.encoder).name} does not give the inputs that this study holds, "
                    "so it cannot place new texts. Open the model and its table again."
                )
            self.first_text = None
        return replace(self, inputs=encode(self.encoder, texts, self.device))

    def saved(self, folders: Folders) -> SavedNetwork:
        return SavedNetwork(self.description, mlp=self.mlp, encoder=folders.saved(self.encoder))

    def saved_layers(self) -> Iterator[tuple[str, Array]]:
        """The other layers follow exactly from the input and the weights."""
        return self._as_members(["input"])

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        return saved.mlp is not None

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> MlpNetwork:
        inputs = file.layer(saved.description, "input")
        encoder = file.folders.found(saved.encoder)
        first_text = None if file.rows.texts is None else file.rows.texts[0]
        return cls(saved.description, saved.mlp, inputs, encoder, file.device, first_text)
