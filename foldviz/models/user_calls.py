"""Changing a layer while the user calls the model themselves, with any batch, padding and cache."""

import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor, nn

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.arrays.stored import as_array
from foldviz.models.headed import HeadedNetwork
from foldviz.models.hooks import HookPoint, first_tensor, forward_parameters, visiting
from foldviz.models.live.network import ModuleNetwork
from foldviz.models.live.running import token_ids
from foldviz.models.live.tokens import TokenNetwork
from foldviz.models.network import Network
from foldviz.models.pooling import Pooling
from foldviz.models.pretrained.borrowed import Borrowed
from foldviz.models.pretrained.in_memory import load
from foldviz.models.pretrained.network import TransformerNetwork
from foldviz.models.pretrained.places import watched_places
from foldviz.models.pretrained.poolings import MAX, token_weights
from foldviz.models.pretrained.tokens import tokenize

type Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Prompts:
    """One batch. `real` (rows, tokens) says which tokens are not padding."""

    inputs: Inputs
    ids: Tensor | None
    real: Tensor | None

    def tokens(self) -> list[list[int]]:
        """Each row's ids, without its padding."""
        assert self.ids is not None and self.real is not None
        return [ids[real].tolist() for ids, real in zip(self.ids.cpu(), self.real, strict=True)]


@dataclass(frozen=True)
class Host:
    """The user's `model`. Each call passes through `entry`, and then the layer's `site`. `pooling`
    reads a batch's states as the study reads its rows."""

    model: nn.Module
    entry: nn.Module
    site: HookPoint
    pooling: Callable[[Prompts, Tensor], Pooling]
    real_tokens: Callable[[Inputs], Tensor | None]
    tokenizer: Any = None
    is_decoder: bool = False


class Shift(Protocol):
    """One variable's steer. `texts` holds each row's ids, or is None if the model takes no text."""

    def positions(
        self, texts: list[list[int]] | None, lengths: list[int] | None
    ) -> list[int] | None:
        """Each row's token, counted without padding; or None to act wherever the study reads."""

    def changes(
        self, x: Array, texts: list[list[int]] | None, positions: list[int] | None
    ) -> Array:
        """(rows, units): what to add to the states `x` that are read there."""


def host_of(network: Network, layer: str) -> Host:
    if isinstance(network, HeadedNetwork) and layer in network.encoder.description.layers:
        return host_of(network.encoder, layer)
    if isinstance(network, ModuleNetwork):
        return _module_host(network, layer)
    if isinstance(network, TransformerNetwork) and not network.description.takes_images:
        return _transformer_host(network, layer)
    raise InputError(
        f"{layer} is not in a torch model that you can call yourself. Open your model with "
        "foldviz.open(model, tokenizer=…) or foldviz.from_module, or else use study.steer."
    )


def _module_host(network: ModuleNetwork, layer: str) -> Host:
    watched = network._module

    def pooling(prompts: Prompts, states: Tensor) -> Pooling:
        if isinstance(network, TokenNetwork):
            raise InputError("This study reads single tokens. Say which to steer, as in at=-1.")
        return watched._pooling(prompts.inputs, states)

    return Host(watched.model, watched.model, watched.sites[layer], pooling, watched.real_tokens)


def _transformer_host(network: TransformerNetwork, layer: str) -> Host:
    source, how = network.checkpoint, network.observation
    loaded = load(source)

    def theirs(module: Any) -> Any:
        """The study may run a stand-in for the user's model."""
        if isinstance(source, Borrowed) and module is not None:
            return source.loan.originals[module]
        return module

    def pooling(prompts: Prompts, _: Tensor) -> Pooling:
        assert prompts.real is not None
        given = prompts.tokens()
        read = tokenize(loaded, [text_of(loaded.tokenizer, ids) for ids in given], how)
        if read.ids != given:
            raise InputError(
                "These inputs are not tokenised as the study's texts are, so foldviz cannot tell "
                "which tokens to steer. Say which, as in at=-1 for the last."
            )
        weights = np.zeros(prompts.real.shape, np.float32)
        for row, real in enumerate(prompts.real.numpy()):
            weights[row, real] = token_weights(how.pooling, real.sum(), read.starts[[row]])[0]
        return Pooling(torch.as_tensor(weights), how.pooling == MAX)

    def real_tokens(inputs: Inputs) -> Tensor | None:
        if "input_ids" not in inputs:
            raise InputError("A steer finds its token in input_ids, and the call has none.")
        return inputs["attention_mask"] != 0 if "attention_mask" in inputs else None

    site = watched_places(loaded, how)[layer].site
    return Host(
        theirs(loaded.model),
        theirs(loaded.core.base_model),
        replace(site, module=theirs(site.module), block=theirs(site.block)),
        pooling,
        real_tokens,
        loaded.tokenizer,
        loaded.stack.is_causal,
    )


def text_of(tokenizer: Any, ids: Sequence[int]) -> str:
    return tokenizer.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)


@contextmanager
def shifting_calls(host: Host, shifts: Sequence[Shift]) -> Iterator[None]:
    """Within this, each prompt that the user gives the model is steered."""
    calls = _Calls(host, shifts)
    with ExitStack() as hooks:
        hooks.callback(calls.close)
        hooks.enter_context(host.entry.register_forward_pre_hook(calls.begin, with_kwargs=True))
        hooks.enter_context(host.entry.register_forward_hook(calls.end, always_call=True))
        if hasattr(host.model, "generate"):
            hooks.enter_context(_replacing(host.model, "generate", calls.generating))
        yield
    if not calls.has_steered:
        raise InputError(
            "Nothing was steered: no call in the with block reached that layer of the study's "
            "model. Call the model that the study was opened on, which "
            "`with study.steering(…) as model` gives."
        )


@contextmanager
def _replacing(model: nn.Module, name: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    earlier = vars(model).get(name)  # that of an outer steer
    vars(model)[name] = wrap(getattr(model, name))
    try:
        yield
    finally:
        del vars(model)[name]
        if earlier is not None:
            vars(model)[name] = earlier


@dataclass
class _Generation:
    """One call of `generate`. Only its first pass holds the prompts alone."""

    prompt_length: int | None
    prompts: Prompts | None = None


class _Calls:
    """The hooks of one steer. Each thread has its own pass, and its own generation."""

    def __init__(self, host: Host, shifts: Sequence[Shift]) -> None:
        self._host = host
        self._shifts = shifts
        self._passes: dict[int, ExitStack] = {}
        self._generations: dict[int, _Generation] = {}
        self._steered_caches: WeakSet[Any] = WeakSet()
        self.has_steered = False

    def generating(self, generate: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(generate)
        def within_one_generation(*arguments: Any, **named: Any) -> Any:
            ids = first_tensor([*arguments[:1], named.get("input_ids"), *named.values()])
            thread = threading.get_ident()
            self._generations[thread] = _Generation(None if ids is None else ids.shape[-1])
            try:
                return generate(*arguments, **named)
            finally:
                del self._generations[thread]

        return within_one_generation

    def begin(self, module: nn.Module, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self._unhook()  # an interrupt skips `end`
        if _is_foldviz_asking():
            return
        names = [*forward_parameters(module)]
        names += [f"argument {at}" for at in range(len(names), len(arguments))]
        prompts = self._prompts_in(dict(zip(names, arguments, strict=False)) | named)
        if prompts is None:
            return
        thread = threading.get_ident()

        def visit(_: str, states: Tensor) -> Tensor | None:
            return self._shifted(prompts, states)

        self._passes[thread] = ExitStack()
        self._passes[thread].enter_context(visiting({"steered": self._host.site}, visit))

    def end(self, _: nn.Module, __: Any, result: Any) -> None:
        parts = result.values() if isinstance(result, dict) else result
        if self._unhook() and isinstance(result, dict | tuple):
            self._steered_caches.update(filter(_is_cache, parts))

    def close(self) -> None:
        while self._passes:
            self._passes.popitem()[1].close()

    def _unhook(self) -> bool:
        """Whether this thread's pass was hooked."""
        hooks = self._passes.pop(threading.get_ident(), None)
        if hooks is not None:
            hooks.close()
        return hooks is not None

    def _prompts_in(self, given: dict[str, Any]) -> Prompts | None:
        """Those that this pass starts with; None if they are in its cache, already steered."""
        inputs = {name: part for name, part in given.items() if isinstance(part, Tensor)}
        if not inputs:
            raise InputError("To be steered, the model must be called with tensors.")
        ids = token_ids(inputs)
        generation = self._generations.get(threading.get_ident())
        cache = next(filter(_is_cache, given.values()), None)
        has_past = cache is not None and cache.get_seq_length() > 0
        if generation and generation.prompts:
            return None if has_past else _repeated(generation.prompts, ids)
        if has_past:
            if generation is None and cache in self._steered_caches:
                return None
            raise InputError(
                "The call continues a key-value cache whose tokens foldviz cannot steer. Give the "
                "whole prompt, with no cache, inside the with block."
            )
        prompts = Prompts(inputs, ids, self._real_tokens(inputs, ids, given))
        if generation:
            if ids is None or ids.shape[1] != generation.prompt_length:
                raise InputError(
                    "This way to generate does not start with one pass over the prompt's "
                    "input_ids, so it cannot be steered. Use no assistant or chunked prefill."
                )
            generation.prompts = prompts
        return prompts

    def _real_tokens(
        self, inputs: Inputs, ids: Tensor | None, given: dict[str, Any]
    ) -> Tensor | None:
        mask = given.get("attention_mask")
        if mask is not None and getattr(mask, "ndim", None) != 2:
            raise InputError(
                "A steer needs an attention_mask of (rows, tokens) to tell tokens from padding. "
                "A static cache hides that mask, so generate with the default cache."
            )
        real = self._host.real_tokens(inputs)
        if real is None and ids is not None:
            return torch.ones(ids.shape, dtype=torch.bool)
        return None if real is None else real.cpu()

    def _shifted(self, prompts: Prompts, states: Tensor) -> Tensor:
        """Every variable is read from the states as they come, so their order does not matter."""
        host = self._host
        real = _real_among(prompts, states)
        lengths = None if real is None else real.sum(1).tolist()
        texts = prompts.tokens() if host.tokenizer is not None else None
        # Without a cache, generated tokens follow the prompt's own.
        own = (states if real is None else states[:, : real.shape[1]]).detach()
        for shift in self._shifts:
            positions = shift.positions(texts, lengths)
            pooling = host.pooling(prompts, own) if positions is None else _at(real, positions)
            changes = shift.changes(as_array(pooling.read(own)), texts, positions)
            states = pooling.shifted(states, torch.as_tensor(changes))
        self.has_steered = True
        return states


def _repeated(prompts: Prompts, ids: Tensor | None) -> Prompts | None:
    """For a later pass of a generation that has no key-value cache."""
    assert prompts.ids is not None
    if ids is not None and ids.shape[1] == 1:  # a recurrent state holds all that came before
        return None
    if ids is None or not torch.equal(ids[:, : prompts.ids.shape[1]], prompts.ids):
        raise InputError(
            "While generating, the model was given a text that no longer starts with the prompt, "
            "so foldviz cannot tell where to steer. Generate fewer tokens."
        )
    return prompts


def _real_among(prompts: Prompts, states: Tensor) -> Tensor | None:
    """(rows, tokens), or None for a layer that has no state for each token."""
    if states.ndim < 3:
        return None
    if prompts.real is None:
        return torch.ones(states.shape[:2], dtype=torch.bool) if states.ndim == 3 else None
    return prompts.real if states.shape[1] >= prompts.real.shape[1] else None


def _at(real: Tensor | None, positions: list[int]) -> Pooling:
    assert real is not None
    is_chosen = real.cumsum(1) - 1 == torch.tensor(positions)[:, None]
    return Pooling((real & is_chosen).float())


def _is_cache(part: Any) -> bool:
    return hasattr(part, "get_seq_length")


def _is_foldviz_asking() -> bool:
    """Whether the pass is one of foldviz's own. A study keeps what those give, so a steer must
    never reach them, even if a question is asked inside the with block."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(name.startswith("foldviz.") and name != __name__ for name in callers)
