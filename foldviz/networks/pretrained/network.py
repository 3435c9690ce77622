"""A Hugging Face transformer: its embeddings and each block's output, pooled over tokens.

torch is imported only when the model must run, so a cached or saved study opens without it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from foldviz.data.arrays import Stored, as_array
from foldviz.data.arrays import loaded as read_stored
from foldviz.data.cache import Entry
from foldviz.data.images import unpacked_thumbnails
from foldviz.errors import InputError
from foldviz.networks.agreement import SAME_MODEL, agree
from foldviz.networks.pretrained.checkpoint import Checkpoint
from foldviz.networks.pretrained.kinds import CAUSAL
from foldviz.networks.pretrained.observation import Observation
from foldviz.networks.protocol import Description, Edit
from foldviz.progress import checkpoint, report
from foldviz.values import Array

if TYPE_CHECKING:
    from foldviz.networks.pretrained.feeds import Feed
    from foldviz.networks.pretrained.model import Pretrained
    from foldviz.networks.pretrained.positions import TextPositions

ANSWER = "answer"  # the outputs; for a language model, the state that they are read from
THUMBNAILS = "thumbnails"
_MOST_ROWS_AT_ONCE = 256


@lru_cache(maxsize=2)
def load(source: Checkpoint) -> Pretrained:
    source.folders()  # a missing model is reported before the libraries take seconds to import
    report(f"Loading {source.title}")
    from foldviz.networks.pretrained.model import load_pretrained

    return load_pretrained(source)


@dataclass
class TransformerNetwork:
    """It pickles without its weights, which each process loads when it first needs them.

    A language model's outputs are the logits of `tokens`, or of all tokens if that is None.
    An encoder's outputs are its final vector, for a head to read. Where rows are tokens,
    `places` gives each one's text and position. For images, `texts` are paths from `folder`.
    """

    description: Description
    checkpoint: Checkpoint
    observation: Observation
    texts: Array
    captured: Entry | Mapping[str, Stored]
    answers: Array
    tokens: list[int] | None = None
    places: Array | None = None
    folder: str | None = None
    is_typed: bool = False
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
                (output[0].float().cpu() * torch.as_tensor(weights[batch])).sum().backward()
        assert change.grad is not None
        return change.grad[0].numpy()

    def on_texts(self, texts: Sequence[str]) -> TransformerNetwork:
        """Where rows are tokens, a text's row is its marked token, or else its last."""
        loaded = self._model()
        other = replace(self, texts=np.array(texts, object), folder=None, is_typed=True)
        if self.places is not None:
            from foldviz.networks.pretrained.typed_tokens import chosen_token

            plain, positions = zip(
                *(chosen_token(loaded, one, self.observation) for one in texts), strict=True
            )
            other.texts, other.places = np.array(plain, object), np.array([*enumerate(positions)])
        other.captured, other.answers = other._run(loaded, np.arange(len(texts)))
        other._recognised = True
        return other

    def tokens_of(self, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
        """Where rows are tokens: the name of each in a new text, that text with the token marked,
        and their states."""
        from foldviz.networks.pretrained.typed_tokens import token_path

        return token_path(self._model(), text, self.observation)

    def thumbnails(self, rows: Array) -> Array:
        """For a model of images: (rows, side, side, 3) bytes."""
        return unpacked_thumbnails(self.activations(THUMBNAILS)[rows])

    def by_position(self, inputs: Array) -> TextPositions:
        from foldviz.networks.pretrained.positions import TextPositions

        return TextPositions(self._model(), self.texts[inputs].tolist(), self.observation)

    def all_logits(self, layer: str, rows: Array, edit: Edit) -> Array:
        return self._outputs(layer, rows, edit, None)

    def token_names(self, tokens: list[int]) -> list[str]:
        from foldviz.networks.pretrained.vocabulary import token_names

        return token_names(self._model().tokenizer, tokens)

    def continued(
        self, layer: str, row: int, change: Array, new: tuple[int, ...], count: int
    ) -> tuple[tuple[int, ...], str]:
        from foldviz.networks.pretrained.continuing import continue_text

        loaded = self._model()
        batch = self._feed(loaded, np.array([row])).batch(np.zeros(1, int))
        new = continue_text(loaded, layer, batch, change, new, count)
        return new, loaded.tokenizer.decode(list(new), skip_special_tokens=True)

    def _model(self) -> Pretrained:
        """The model, once it has given row 0's numbers again: its files may have changed."""
        loaded = load(self.checkpoint)
        if not self._recognised:
            layers, answers = self._run(loaded, np.zeros(1, int))
            last = list(self.description.layers)[-1]
            if last not in layers or not (
                agree(layers[last], self.activations(last)[:1], self._tolerance)
                and (self.tokens is None or agree(answers, self.answers[:1], self._tolerance))
            ):
                raise self._another_model()
            self._recognised = True
        return loaded

    @property
    def _tolerance(self) -> float:
        return max(SAME_MODEL, self.checkpoint.rounding)

    def _another_model(self) -> InputError:
        return InputError(
            f"{self.checkpoint.title} does not give the activations that this study holds, so it "
            "cannot be run for it. Open the model and its table again."
        )

    def _feed(self, loaded: Pretrained, rows: Array) -> Feed:
        from foldviz.networks.pretrained import feeds
        from foldviz.networks.pretrained.tokens import tokenize

        how = self.observation
        if loaded.processor is not None:
            paths = [Path(self.folder or "", one).expanduser() for one in self.texts[rows]]
            return feeds.ImageFeed(loaded, paths, how, None if self.is_typed else rows)
        if self.places is not None:
            return feeds.token_feed(loaded, self.texts, self.places[rows], how, self.is_typed)
        return feeds.TextFeed(loaded, tokenize(loaded, self.texts[rows].tolist(), how), how)

    def _run(self, loaded: Pretrained, rows: Array) -> tuple[dict[str, Array], Array]:
        from foldviz.networks.pretrained import passes

        feed = self._feed(loaded, rows)
        parts = [passes.capture(loaded, feed.batch(np.array([at]))) for at in range(len(rows))]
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
                outputs[versions, batch] = as_array(output)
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
            ids = resumption.states[..., 0]
            step = max(1, min(TOKENS_PER_BATCH // ids.numel(), _MOST_ROWS_AT_ONCE // len(ids)))
            for start in range(0, len(changes), step):
                checkpoint()
                versions = slice(start, start + step)
                yield batch, versions, resumption.run(changes[versions, batch.tolist()], tokens)

    def _first_passes(self, layer: str, rows: Array) -> Iterator[tuple[Array, Any]]:
        from foldviz.networks.pretrained import resuming

        loaded, captured = self._model(), self.activations(layer)[rows]
        feed = self._feed(loaded, rows)
        for some in feed.batches:
            checkpoint()
            batch = feed.batch(some)
            resumption = resuming.prepare(loaded, layer, batch)
            if not agree(resumption.pooled(), captured[some], self._tolerance):
                raise self._another_model()
            yield some, resumption
