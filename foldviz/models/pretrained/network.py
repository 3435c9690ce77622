"""A Hugging Face transformer: its embeddings and each block's output, pooled over tokens.

torch is imported only when the model must run, so a cached or saved study opens without it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import checkpoint
from foldviz.core.site import Site
from foldviz.core.values import Array
from foldviz.io.arrays.stored import Stored, as_array
from foldviz.io.arrays.stored import loaded as read_stored
from foldviz.io.cache.entry import Entry
from foldviz.io.tables.images import unpacked_thumbnails
from foldviz.models.agreement import SAME_MODEL, agree
from foldviz.models.description import TOKENS, Description
from foldviz.models.network import (
    Ability,
    Edit,
    Network,
    Positions,
    Run,
    edits_for_batch,
    joined_runs,
)
from foldviz.models.pretrained.borrowed import Borrowed, without_its_model
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.in_memory import load, seat_of, unload
from foldviz.models.pretrained.kinds import CAUSAL
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.poolings import EVERY_TOKEN, MARKED
from foldviz.models.pretrained.reference import restored_checkpoint, saved_checkpoint
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import THUMBNAILS, Folders, SavedNetwork

if TYPE_CHECKING:
    from foldviz.models.pretrained.feeds import Feed
    from foldviz.models.pretrained.model import Pretrained

ANSWER = "answer"  # the outputs; for a language model, the state that they are read from
_MOST_ROWS_AT_ONCE = 256  # rows times versions; each may give logits for a whole vocabulary
_PASSES_KEPT = 4  # two for the table's rows, and two for a typed text


@dataclass
class TransformerNetwork(Network):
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
    _identity: object = field(default_factory=object, init=False)  # keys its passes in the seat
    _recognised: bool = field(default=False, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_recognised": False}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        seat_of(self.checkpoint)  # so that a worker keeps the model that it opened the study with

    def is_portable(self) -> bool:
        return not isinstance(self.checkpoint, Borrowed)

    def can(self, ability: Ability) -> bool:
        match ability:
            case Ability.ANSWER_IN_TOKENS | Ability.CONTINUE_TEXT:
                return self.description.output_kind == TOKENS
            case Ability.READ_POSITIONS:
                return not self.description.takes_images
            case Ability.SHOW_IMAGES:
                return self.description.takes_images
            case Ability.LOAD_WEIGHTS:
                return True

    def activations(self, layer: str) -> Array:
        if isinstance(self.captured, Entry):
            return self.captured.layer(layer)
        return read_stored(self.captured[layer])

    def outputs(self) -> Array:
        return self.answers

    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> Run:
        from foldviz.models.pretrained.running import run_batch

        loaded = self._model()
        feed = self._feed(loaded, rows)

        def in_batches() -> Run:
            batches = list(chain.from_iterable(map(loaded.room.split, feed.batches)))
            parts = []
            for some in batches:
                own_edits = edits_for_batch(edits, some, len(rows))
                parts.append(run_batch(loaded, feed.batch(some), own_edits, reads, self.tokens))
            return joined_runs(parts, batches)

        return loaded.room.fit(in_batches)

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        return self._outputs(layer, rows, edit, self.tokens)

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        import torch

        loaded = self._model()

        def differentiate() -> Array:
            change = torch.zeros(1, len(rows), self.description.layers[layer], requires_grad=True)
            # Tensors made for inference cannot take part in a backward pass.
            seat_of(self.checkpoint).passes.clear()
            with torch.enable_grad():
                for batch, _, output in self._resumed(loaded, layer, rows, change, self.tokens):
                    (output[0].float().cpu() * torch.as_tensor(weights[batch])).sum().backward()
            assert change.grad is not None
            return change.grad[0].numpy()

        return loaded.room.fit(differentiate)

    def on_texts(self, texts: Sequence[str]) -> TransformerNetwork:
        """Where rows are tokens, a text's row is its marked token, or else its last."""
        loaded = self._model()
        other = replace(self, texts=np.array(texts, object), folder=None, is_typed=True)
        if self.places is not None:
            from foldviz.models.pretrained.typed_tokens import chosen_token

            plain, positions = zip(
                *(chosen_token(loaded, text, self.observation) for text in texts), strict=True
            )
            other.texts = np.array(plain, object)
            other.places = np.array([*enumerate(positions)])
        other.captured, other.answers = other._run(loaded, np.arange(len(texts)))
        other._recognised = True
        return other

    def tokens_of(self, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
        from foldviz.models.pretrained.typed_tokens import token_path

        loaded = self._model()
        return loaded.room.fit(lambda: token_path(loaded, text, self.observation))

    def thumbnails(self, rows: Array) -> Array:
        return unpacked_thumbnails(self.activations(THUMBNAILS)[rows])

    def by_position(self, inputs: Array) -> tuple[Positions, Description]:
        from foldviz.models.pretrained.positions import TextPositions

        texts = self.texts[inputs].tolist()
        return TextPositions(self._model(), texts, self.observation), self.description

    def position_of(self, row: int) -> int | None:
        return None if self.places is None else int(self.places[row, 1])

    def unload(self) -> None:
        unload(self.checkpoint)

    def tracked(self, whole_answers: Array) -> Array:
        return whole_answers[..., self.tokens] if self.tokens else whole_answers

    def whole_answers(self, layer: str, rows: Array, edit: Edit) -> Array:
        return self._outputs(layer, rows, edit, None)

    def answer_names(self, answers: Sequence[int]) -> list[str]:
        if not self.can(Ability.ANSWER_IN_TOKENS):
            return super().answer_names(answers)
        from foldviz.models.pretrained.vocabulary import token_names

        return token_names(self._model().tokenizer, list(answers))

    def continued(
        self, layer: str, row: int, change: Array, new: tuple[int, ...], count: int
    ) -> tuple[tuple[int, ...], str]:
        from foldviz.models.pretrained.continuing import continue_text

        loaded = self._model()
        batch = self._feed(loaded, np.array([row])).batch(np.zeros(1, int))
        longer = loaded.room.fit(lambda: continue_text(loaded, layer, batch, change, new, count))
        return longer, loaded.tokenizer.decode(list(longer), skip_special_tokens=True)

    def saved(self, folders: Folders) -> SavedNetwork:
        if isinstance(self.checkpoint, Borrowed):
            return without_its_model(self)
        reference: dict[str, Any] = {
            "source": saved_checkpoint(self.checkpoint, folders),
            **vars(self.observation),
            "tokens": self.tokens,
        }
        # Where rows are tokens or images, the study's table does not hold the model's inputs.
        if self.places is not None or self.folder:
            reference |= {
                "texts": self.texts,
                "places": self.places,
                "folder": folders.saved(self.folder),
            }
        return SavedNetwork(self.description, self.outputs(), transformer=reference)

    def saved_layers(self) -> Iterator[tuple[str, Array]]:
        layers = list(self.description.layers)
        if self.folder is not None:
            layers.append(THUMBNAILS)
        return self._as_members(layers)

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        return saved.transformer is not None and "embeddings" not in saved.transformer

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> TransformerNetwork:
        assert saved.transformer is not None and saved.outputs is not None
        reference = saved.transformer
        # Older studies lack some of the settings, which then take their defaults.
        settings = [setting.name for setting in fields(Observation) if setting.name in reference]
        how = Observation(**{name: reference[name] for name in settings})
        layers = file.layers(saved.description)
        if folder := reference.get("folder"):
            layers[THUMBNAILS] = file.layer(saved.description, THUMBNAILS)
        texts: Any = reference.get("texts", file.rows.texts)
        return cls(
            replace(saved.description, reads_marks=how.pooling in (MARKED, EVERY_TOKEN)),
            restored_checkpoint(reference["source"], saved.description, file),
            how,
            texts,
            captured=layers,
            answers=saved.outputs,
            tokens=reference["tokens"] and list(reference["tokens"]),
            places=reference.get("places"),
            folder=folder and file.folders.images(folder),
        )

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
        from foldviz.models.pretrained import feeds
        from foldviz.models.pretrained.tokens import tokenize

        how = self.observation
        if loaded.processor is not None:
            paths = [Path(self.folder or "", name).expanduser() for name in self.texts[rows]]
            return feeds.ImageFeed(loaded, paths, how, None if self.is_typed else rows)
        if self.places is not None:
            return feeds.token_feed(loaded, self.texts, self.places[rows], how, self.is_typed)
        return feeds.TextFeed(loaded, tokenize(loaded, self.texts[rows].tolist(), how), how)

    def _run(self, loaded: Pretrained, rows: Array) -> tuple[dict[str, Array], Array]:
        from foldviz.models.pretrained import passes

        feed = self._feed(loaded, rows)
        alone = np.arange(len(rows))[:, None]
        parts = loaded.room.fit(lambda: [passes.capture(loaded, feed.batch(row)) for row in alone])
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
        # Loaded outside inference mode, so that it can give gradients later.
        loaded = self._model()

        def resume() -> Array:
            outputs: Array | None = None
            with torch.inference_mode():
                for batch, versions, output in self._resumed(loaded, layer, rows, changes, tokens):
                    if outputs is None:
                        outputs = np.empty((len(changes), len(rows), output.shape[-1]), np.float32)
                    outputs[versions, batch] = as_array(output)
            assert outputs is not None
            return outputs

        return loaded.room.fit(resume)

    def _resumed(
        self, loaded: Pretrained, layer: str, rows: Array, changes: Any, tokens: list[int] | None
    ) -> Iterator[tuple[Array, slice, Any]]:
        """Outputs (versions, batch, outputs), with `changes` added to the layer's token states."""
        from foldviz.models.pretrained.passes import TOKENS_PER_BATCH

        for batch, resumption in self._kept_passes(loaded, layer, rows):
            token_count = resumption.states[..., 0].numel()
            by_tokens = TOKENS_PER_BATCH // token_count
            by_rows = _MOST_ROWS_AT_ONCE // len(resumption.states)
            step = max(1, min(by_tokens, by_rows))
            for some in loaded.room.split(np.arange(len(changes)), step):
                checkpoint()
                versions = slice(some[0], some[-1] + 1)
                yield batch, versions, resumption.run(changes[versions, batch.tolist()], tokens)

    def _kept_passes(
        self, loaded: Pretrained, layer: str, rows: Array
    ) -> Iterable[tuple[Array, Any]]:
        """The unchanged passes that a patch resumes from. The latest few are remembered, unless
        memory is short; then each is run again when it is needed."""
        recent = seat_of(self.checkpoint).passes
        key = (self._identity, layer, rows.tobytes())
        if loaded.room.is_cramped:
            recent.clear()
            return self._first_passes(layer, rows)
        if key not in recent:
            while len(recent) >= _PASSES_KEPT:
                del recent[next(iter(recent))]
            recent[key] = list(self._first_passes(layer, rows))
        return recent[key]

    def _first_passes(self, layer: str, rows: Array) -> Iterator[tuple[Array, Any]]:
        from foldviz.models.pretrained import resuming

        loaded = self._model()
        captured = self.activations(layer)[rows]
        feed = self._feed(loaded, rows)
        for some in chain.from_iterable(map(loaded.room.split, feed.batches)):
            checkpoint()
            batch = feed.batch(some)
            resumption = resuming.prepare(loaded, layer, batch)
            if not agree(resumption.pooled(), captured[some], self._tolerance):
                raise self._another_model()
            yield some, resumption
