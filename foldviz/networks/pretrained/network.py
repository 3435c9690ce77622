"""A Hugging Face transformer: its embeddings and each block's output, pooled over tokens.

torch is imported only when the model must run, so a cached or saved study opens without it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from foldviz.data.arrays import Stored, as_array
from foldviz.data.arrays import loaded as read_stored
from foldviz.data.cache import Entry
from foldviz.errors import InputError
from foldviz.networks.agreement import SAME_MODEL, agree
from foldviz.networks.pretrained.checkpoint import Checkpoint
from foldviz.networks.pretrained.kinds import CAUSAL
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.protocol import Description, Edit
from foldviz.progress import checkpoint, report
from foldviz.values import Array

if TYPE_CHECKING:
    from foldviz.networks.pretrained.model import Pretrained

ANSWER = "answer"  # the outputs; for a language model, the state that they are read from
_MOST_ROWS_AT_ONCE = 256


@lru_cache(maxsize=2)
def load(source: Checkpoint) -> "Pretrained":
    source.folders()  # a missing model is reported before the libraries take seconds to import
    report(f"Loading {source.title}")
    from foldviz.networks.pretrained.model import load_pretrained

    return load_pretrained(source)


@dataclass
class TransformerNetwork:
    """It pickles without its weights, which each process loads when it first needs them.

    A language model's outputs are the logits of `tokens`, or of all tokens if that is None.
    An encoder's outputs are its final vector, for a head to read.
    """

    description: Description
    checkpoint: Checkpoint
    observation: Observation
    texts: Array
    captured: Entry | Mapping[str, Stored]
    answers: Array
    tokens: list[int] | None = None
    _passes: dict[bytes, Any] = field(default_factory=dict, init=False)
    _recognised: bool = field(default=False, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_passes": {}, "_recognised": False}

    def is_portable(self) -> bool:
        return True

    def is_instant(self, layer: str) -> bool:
        return False

    def activations(self, layer: str) -> Array:
        if isinstance(self.captured, Entry):
            return self.captured.layer(layer)
        return read_stored(self.captured[layer])

    def outputs(self) -> Array:
        return self.answers

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        return self._outputs(layer, rows, edit, self.tokens)

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        import torch

        change = torch.zeros(1, len(rows), self.description.layers[layer], requires_grad=True)
        self._passes = {}  # tensors made for inference cannot take part in a backward pass
        with torch.enable_grad():
            for batch, _, output in self._resumed(layer, rows, change, self.tokens):
                (output[0].cpu() * torch.as_tensor(weights[batch])).sum().backward()
        assert change.grad is not None
        return change.grad[0].numpy()

    def on_texts(self, texts: Sequence[str]) -> "TransformerNetwork":
        layers, answers = self._run(self._model(), texts)
        other = replace(self, texts=np.array(texts, object), captured=layers, answers=answers)
        other._recognised = True
        return other

    def all_logits(self, layer: str, rows: Array, edit: Edit) -> Array:
        return self._outputs(layer, rows, edit, None)

    def token_names(self, tokens: list[int]) -> list[str]:
        from foldviz.networks.pretrained.vocabulary import token_names

        return token_names(self._model().tokenizer, tokens)

    def continued(
        self, layer: str, row: int, change: Array, new: tuple[int, ...], count: int
    ) -> tuple[tuple[int, ...], str]:
        from foldviz.networks.pretrained.continuing import continue_text
        from foldviz.networks.pretrained.passes import make_batch
        from foldviz.networks.pretrained.tokens import tokenize

        loaded, how = self._model(), self.observation
        batch = make_batch(loaded, tokenize(loaded, [self.texts[row]], how), np.zeros(1, int), how)
        new = continue_text(loaded, layer, batch, change, new, count)
        return new, loaded.tokenizer.decode(list(new), skip_special_tokens=True)

    def _model(self) -> "Pretrained":
        """The model, once it has given row 0's numbers again: its files may have changed."""
        loaded = load(self.checkpoint)
        if not self._recognised:
            layers, answers = self._run(loaded, self.texts[:1].tolist())
            last = list(self.description.layers)[-1]
            if last not in layers or not (
                agree(layers[last], self.activations(last)[:1], SAME_MODEL)
                and (self.tokens is None or agree(answers, self.answers[:1], SAME_MODEL))
            ):
                raise self._another_model()
            self._recognised = True
        return loaded

    def _another_model(self) -> InputError:
        return InputError(
            f"{self.checkpoint.title} does not give the activations that this study holds, so it "
            "cannot be run for it. Open the model and its table again."
        )

    def _run(self, loaded: "Pretrained", texts: Sequence[str]) -> tuple[dict[str, Array], Array]:
        from foldviz.networks.pretrained import passes
        from foldviz.networks.pretrained.tokens import tokenize

        tokens, how = tokenize(loaded, texts, self.observation), self.observation
        parts = [
            passes.capture(loaded, passes.make_batch(loaded, tokens, np.array([row]), how))
            for row in range(len(texts))
        ]
        layers = {
            name: np.concatenate([as_array(part[name]) for part, _ in parts])
            for name in parts[0][0]
        }
        answers = np.concatenate([as_array(answer) for _, answer in parts])
        if loaded.kind == CAUSAL:
            answers = passes.logits_from(loaded, answers, self.tokens)
        return layers, answers

    def _outputs(self, layer: str, rows: Array, edit: Edit, tokens: list[int] | None) -> Array:
        import torch

        pooled = np.asarray(self.activations(layer)[rows])
        changes = torch.as_tensor(edit(pooled) - pooled, dtype=torch.float32)
        outputs: Array | None = None
        self._model()  # loaded outside inference mode, so that it can give gradients later
        with torch.inference_mode():
            for batch, versions, output in self._resumed(layer, rows, changes, tokens):
                if outputs is None:
                    outputs = np.empty((len(changes), len(rows), output.shape[-1]), np.float32)
                outputs[versions, batch] = output.cpu().numpy()
        assert outputs is not None
        return outputs

    def _resumed(
        self, layer: str, rows: Array, changes: Any, tokens: list[int] | None
    ) -> Iterator[tuple[Array, slice, Any]]:
        """Outputs (versions, batch, outputs), with `changes` added to the layer's token states."""
        from foldviz.networks.pretrained.passes import TOKENS_PER_BATCH

        key = layer.encode() + rows.tobytes()
        if key not in self._passes:
            self._passes = dict(list(self._passes.items())[-1:])
            self._passes[key] = list(self._first_passes(layer, rows))
        for batch, resumption in self._passes[key]:
            ids = resumption.batch.ids
            step = max(1, min(TOKENS_PER_BATCH // ids.numel(), _MOST_ROWS_AT_ONCE // len(ids)))
            for start in range(0, len(changes), step):
                checkpoint()
                versions = slice(start, start + step)
                yield batch, versions, resumption.run(changes[versions, batch.tolist()], tokens)

    def _first_passes(self, layer: str, rows: Array) -> Iterator[tuple[Array, Any]]:
        from foldviz.networks.pretrained import passes, resuming
        from foldviz.networks.pretrained.tokens import tokenize

        loaded, how, captured = self._model(), self.observation, self.activations(layer)[rows]
        tokens = tokenize(loaded, self.texts[rows].tolist(), how)
        for some in passes.rows_by_length(tokens):
            checkpoint()
            batch = passes.make_batch(loaded, tokens, some, how)
            resumption = resuming.prepare(loaded, layer, batch)
            if not agree(resumption.pooled(), captured[some], SAME_MODEL):
                raise self._another_model()
            yield some, resumption
