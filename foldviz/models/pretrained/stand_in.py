"""A second set of modules around a model's own tensors.

foldviz hooks it, puts it in eval mode and changes its settings. None of that reaches the user's
model, which may meanwhile be running in another thread.
"""

import copy
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from foldviz.core.errors import InputError, cause_of
from foldviz.models.pretrained.checkpoint import USE_A_MODULE

_FORWARD_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
_BACKWARD_HOOKS = ("_backward_hooks", "_backward_pre_hooks")
# Their hooks are part of how a model computes, or of how it reports its hidden states.
_MODEL_LIBRARIES = ("torch", "transformers", "accelerate", "peft", "transformer_lens.model_bridge")


@dataclass(frozen=True)
class StandIn:
    """`originals` gives the user's module for each of ours. `hooks_left_out` counts the user's
    own forward hooks, which stay on their model alone."""

    model: Any
    originals: dict[nn.Module, nn.Module]
    hooks_left_out: int


def stand_in_for(title: str, model: nn.Module) -> StandIn:
    # deepcopy takes whatever its memo holds as already copied.
    memo: dict[int, Any] = {}
    for module in model.modules():
        memo |= {id(tensor): _shared(tensor) for tensor in _tensors_of(module)}
        for name in (*_FORWARD_HOOKS, *_BACKWARD_HOOKS):
            memo[id(getattr(module, name))] = OrderedDict()
    try:
        twin = copy.deepcopy(model, memo)
        hooks_left_out = sum(_copy_library_hooks(module, memo) for module in model.modules())
    except Exception as error:
        raise InputError(
            f"foldviz cannot run {title} without changing it, since something that it holds "
            f"cannot be copied ({cause_of(error)}). {USE_A_MODULE}"
        ) from error
    for module in twin.modules():
        # Not through eval(), where a module may do more, such as merge a LoRA into its weights.
        vars(module)["training"] = False
        vars(module).pop("_compiled_call_impl", None)  # it would run the original
    originals = {memo[id(module)]: module for module in model.modules()}
    return StandIn(twin, originals, hooks_left_out)


def _copy_library_hooks(module: nn.Module, memo: dict[int, Any]) -> int:
    """Onto the module's copy. Returns how many other hooks it has."""
    others = 0
    for name in _FORWARD_HOOKS:
        hooks = getattr(module, name)
        needed = {key: hook for key, hook in hooks.items() if _belongs_to_a_library(hook)}
        # A hook that is a module's method thus becomes its copy's.
        memo[id(hooks)].update({key: copy.deepcopy(hook, memo) for key, hook in needed.items()})
        others += len(hooks) - len(needed)
    return others


def _tensors_of(module: nn.Module) -> list[Tensor]:
    held = (*module._parameters.values(), *module._buffers.values(), *vars(module).values())
    return [tensor for tensor in held if isinstance(tensor, Tensor)]


def _shared(tensor: Tensor) -> Tensor:
    """The same memory, but no gradient of ours gathers on the user's weights."""
    if type(tensor) is nn.Parameter:
        return nn.Parameter(tensor.detach(), requires_grad=False)
    return tensor.detach() if type(tensor) is Tensor else tensor  # else it may be quantised


def _belongs_to_a_library(hook: Any) -> bool:
    function = getattr(hook, "func", hook)  # that of a partial
    home = f"{getattr(function, '__module__', '')}."
    return any(home.startswith(f"{library}.") for library in _MODEL_LIBRARIES)
