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
_MODEL_LIBRARIES = ("torch", "transformers", "accelerate", "peft")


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
    hooks_left_out = 0
    for module in model.modules():
        memo |= {id(tensor): _shared(tensor) for tensor in _tensors_of(module)}
        memo |= {id(getattr(module, name)): OrderedDict() for name in _BACKWARD_HOOKS}
        for name in _FORWARD_HOOKS:
            hooks = getattr(module, name)
            needed = OrderedDict(item for item in hooks.items() if _is_a_librarys(item[1]))
            hooks_left_out += len(hooks) - len(needed)
            memo[id(hooks)] = needed
    try:
        twin = copy.deepcopy(model, memo)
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


def _tensors_of(module: nn.Module) -> list[Tensor]:
    held = (*module._parameters.values(), *module._buffers.values(), *vars(module).values())
    return [tensor for tensor in held if isinstance(tensor, Tensor)]


def _shared(tensor: Tensor) -> Tensor:
    """The same memory, but no gradient of ours gathers on the user's weights."""
    if type(tensor) is nn.Parameter:
        return nn.Parameter(tensor.detach(), requires_grad=False)
    return tensor.detach() if type(tensor) is Tensor else tensor  # else it may be quantised


def _is_a_librarys(hook: Any) -> bool:
    function = getattr(hook, "func", hook)  # that of a partial
    package = (getattr(function, "__module__", None) or "").partition(".")[0]
    return package in _MODEL_LIBRARIES
