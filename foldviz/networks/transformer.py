"""A Hugging Face transformer: its embeddings and each block's output, pooled over tokens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from foldviz.data.arrays import Stored
from foldviz.data.arrays import loaded as read_stored
from foldviz.data.cache import Entry, Plan
from foldviz.errors import InputError, unknown
from foldviz.networks.encoder import cut_note
from foldviz.networks.pretrained import (
    CAUSAL,
    CLASSIFIER,
    POOLINGS,
    Checkpoint,
    Pretrained,
    Tokens,
    load,
)
from foldviz.networks.protocol import CLASSES, LOGITS, PROBES, TOKENS, Description, Edit
from foldviz.networks.vocabulary import (
    ANSWER,
    TRACKED_TOKENS,
    plan_logits,
    probabilities,
    token_logits,
    token_names,
)
from foldviz.progress import checkpoint
from foldviz.values import Array, digest

_TOKENS_PER_BATCH = 1024
_ROWS_PER_BATCH = 128


@dataclass
class TransformerNetwork:
    """It pickles without its weights, which each process loads when it first needs them.

    A language model's outputs are the logits of `tokens`, or of all tokens if that is None.
    An encoder's outputs are its final vector, for a head to read.
    """

    description: Description
    checkpoint: Checkpoint
    pooling: str
    chat: bool
    texts: Array
    captured: Entry | Mapping[str, Stored]
    answers: Array
    tokens: list[int] | None = None
    _passes: dict[bytes, Any] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_passes": {}}

    def is_instant(self, layer: str) -> bool:
        return False

    def activations(self, layer: str) -> Array:
        return (
            self.captured.layer(layer)
            if isinstance(self.captured, Entry)
            else read_stored(self.captured[layer])
        )

    def outputs(self) -> Array:
        return self.answers

    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        import torch

        pooled = np.asarray(self.activations(layer)[rows])
        changes = torch.as_tensor(edit(pooled) - pooled, dtype=torch.float32)
        outputs: Array | None = None
        with torch.inference_mode():
            for batch, versions, output in self._resumed(layer, rows, changes):
                if outputs is None:
                    outputs = np.empty((len(changes), len(rows), output.shape[-1]), np.float32)
                outputs[versions, batch] = output.cpu().numpy()
        assert outputs is not None
        return outputs

    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        import torch

        change = torch.zeros(1, len(rows), self.description.layers[layer], requires_grad=True)
        self._passes = {}  # tensors made for inference cannot take part in a backward pass
        with torch.enable_grad():
            for batch, _, output in self._resumed(layer, rows, change):
                (output[0].cpu() * torch.as_tensor(weights[batch])).sum().backward()
        assert change.grad is not None
        return change.grad[0].numpy()

    def on_texts(self, texts: Sequence[str]) -> "TransformerNetwork":
        loaded = load(self.checkpoint)
        tokens = loaded.tokenize(texts, self.pooling, self.chat)
        parts = [_capture(loaded, tokens, np.array([row])) for row in range(len(texts))]
        layers = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        answers = layers[ANSWER]
        if loaded.kind == CAUSAL:
            answers = token_logits(loaded, answers, self.tokens)
        return replace(self, texts=np.array(texts, object), captured=layers, answers=answers)

    def next_tokens(self, layer: str, rows: Array, edit: Edit) -> tuple[Array, dict[str, float]]:
        """The outputs, and the likeliest next tokens in the whole vocabulary, over all `rows`."""
        whole = replace(self, tokens=None)
        whole._passes = self._passes
        logits = whole.resume(layer, rows, edit)[0]
        self._passes = whole._passes
        chances = probabilities(logits).mean(0)
        top = np.argsort(-chances)[:TRACKED_TOKENS].tolist()
        names = token_names(load(self.checkpoint), top)
        return logits[:, self.tokens], dict(zip(names, chances[top].tolist(), strict=True))

    def _resumed(self, layer: str, rows: Array, changes: Any) -> Iterator[tuple[Array, slice, Any]]:
        """Outputs (versions, batch, outputs), with `changes` added to the layer's token states."""
        import torch

        from foldviz.networks import blocks

        loaded, depth = load(self.checkpoint), list(self.description.layers).index(layer)
        key = layer.encode() + rows.tobytes()
        if key not in self._passes:
            self._passes = dict(list(self._passes.items())[-1:])
            self._passes[key] = list(self._first_passes(loaded, depth, rows))
        for batch, ids, states, mask, cache, tupled in self._passes[key]:
            step = max(1, min(_TOKENS_PER_BATCH // ids.numel(), 256 // len(ids)))
            for start in range(0, len(changes), step):
                checkpoint()
                some = changes[start : start + step, torch.as_tensor(batch)].to(states.device)
                edited = (states + some[:, :, None] * mask).flatten(0, 1)
                prefix = None if cache is None else blocks.prefix_cache(cache, depth, len(some))
                with (
                    blocks.starting_from(loaded, depth, edited, tupled),
                    blocks.only_tokens(loaded, self.tokens),
                ):
                    output, _ = blocks.forward(loaded, ids.repeat(len(some), 1), prefix)
                yield batch, slice(start, start + step), output.unflatten(0, (len(some), -1))

    def _first_passes(
        self, loaded: Pretrained, depth: int, rows: Array
    ) -> Iterator[tuple[Any, ...]]:
        import torch

        from foldviz.networks import blocks

        tokens = loaded.tokenize(self.texts[rows].tolist(), self.pooling, self.chat)
        # Changing a language model's last token leaves every earlier one as it was.
        last_only = loaded.kind == CAUSAL and self.pooling == "last"
        captured = self.activations(_layer_names(loaded)[depth])[rows]
        for batch in _batches(tokens):
            checkpoint()
            ids = _ids(loaded, tokens, batch)
            run = blocks.whole_pass(loaded, ids, keep_cache=last_only)
            states, cache = run.states[depth], None
            known = captured[batch]
            drift = np.linalg.norm(_pooled(states, tokens, batch) - known)
            if not drift <= 0.01 * np.linalg.norm(known):
                raise InputError(
                    f"{self.checkpoint.name} is not the model that gave these activations."
                )
            mask = torch.ones_like(states[:, :, :1])
            if tokens.positions is not None:
                mask = mask * 0
                mask[range(len(batch)), tokens.positions[batch].tolist()] = 1
            if last_only and ids.shape[1] > 1 and blocks.is_plain_cache(run.cache):
                ids, states, mask, cache = ids[:, -1:], states[:, -1:], mask[:, -1:], run.cache
            yield batch, ids, states, mask, cache, run.tupled


def open_transformer(
    source: Checkpoint, texts: Array, pooling: str | None, chat: bool, pins: Sequence[str] = ()
) -> TransformerNetwork:
    """Capture every layer, unless the cache has them; then the model is not even loaded."""
    if pooling not in (None, *POOLINGS):
        raise unknown("pooling", pooling, POOLINGS)

    def plan() -> Plan:
        loaded = load(source)
        chosen = pooling or loaded.default_pooling
        tokens = loaded.tokenize(texts.tolist(), chosen, chat)
        labels = loaded.config.id2label if loaded.kind == CLASSIFIER else {}
        facts = {
            "kind": loaded.kind,
            "pooling": chosen,
            "layers": _layer_names(loaded),
            "outputs": [labels[at] for at in sorted(labels)],
            "independent": len(labels) == 1
            or getattr(loaded.config, "problem_type", None) == "multi_label_classification",
            "notes": cut_note(tokens.cut, loaded.limit),
        }
        return Plan(
            _batches(tokens), lambda rows: _capture(loaded, tokens, rows), facts, "Capturing layers"
        )

    key = digest("transformer", source.version, pooling, chat, texts)
    entry = Entry.for_key(key).fill(plan)
    facts, answers, tokens = entry.facts(), entry.layer(ANSWER), None
    outputs, kind = facts["outputs"], LOGITS if facts["independent"] else CLASSES
    if facts["kind"] == CAUSAL:
        key = digest(key, list(pins))
        logits = Entry.for_key(key).fill(lambda: plan_logits(load(source), answers, pins))
        answers, outputs, tokens = logits.layer(ANSWER), *logits.facts().values()
        kind = TOKENS
    elif facts["kind"] != CLASSIFIER:
        kind = PROBES
    widths = {name: entry.layer(name).shape[1] for name in facts["layers"]}
    token = "mean of tokens" if facts["pooling"] == "mean" else f"{facts['pooling']} token"
    summary = f"{facts['kind']}, {len(widths) - 1} blocks × {widths['embeddings']}, {token}"
    description = Description(key, summary, widths, tuple(outputs), kind, tuple(facts["notes"]))
    return TransformerNetwork(
        description, source, facts["pooling"], chat, texts, entry, np.array(answers), tokens
    )


def _layer_names(loaded: Pretrained) -> list[str]:
    return ["embeddings", *(f"block{at}" for at in range(len(loaded.blocks)))]


def _batches(tokens: Tokens) -> list[Array]:
    lengths = np.array([len(ids) for ids in tokens.ids])
    batches = []
    for length in np.unique(lengths):
        rows = np.flatnonzero(lengths == length)
        size = int(np.clip(_TOKENS_PER_BATCH // length, 1, _ROWS_PER_BATCH))
        batches += np.array_split(rows, -(-len(rows) // size))
    return batches


def _ids(loaded: Pretrained, tokens: Tokens, rows: Array) -> Any:
    import torch

    return torch.tensor([tokens.ids[row] for row in rows], device=loaded.model.device)


def _capture(loaded: Pretrained, tokens: Tokens, rows: Array) -> dict[str, Array]:
    from foldviz.networks.blocks import whole_pass

    run = whole_pass(loaded, _ids(loaded, tokens, rows))
    answer = run.states[-1][:, -1] if loaded.kind == CAUSAL else run.output
    layers = zip(_layer_names(loaded), run.states, strict=True)
    return {name: _pooled(states, tokens, rows) for name, states in layers} | {
        ANSWER: answer.cpu().numpy()
    }


def _pooled(states: Any, tokens: Tokens, rows: Array) -> Array:
    if tokens.positions is None:
        return states.mean(1).cpu().numpy()
    return states[range(len(rows)), tokens.positions[rows].tolist()].cpu().numpy()
