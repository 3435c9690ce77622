"""From a file of tensors to the chain of linear layers that it describes."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from foldviz.core.errors import InputError
from foldviz.io.arrays.stored import Stored, loaded, natural_order, shape_of
from foldviz.io.limits import check_size
from foldviz.io.tables.containers import weight_names
from foldviz.models.mlp import Mlp

_USE_A_MODULE = "Build the model in Python and open it with foldviz.from_module."


def holds_weights(tensors: dict[str, Stored]) -> bool:
    """Whether any `weight` is a matrix. One with a single number a row is a column of labels."""
    return any(len(shape_of(tensors[name])) > 1 for name in weight_names(tensors))


def read_mlp(path: Path, tensors: dict[str, Stored], activation: str) -> Mlp:
    for name, tensor in tensors.items():
        check_size(f"{path}: {name}", 1, max(shape_of(tensor), default=1))
    arrays = {name: np.asarray(loaded(tensor), np.float32) for name, tensor in tensors.items()}
    for name, array in arrays.items():
        kind = name.split(".")[-1]
        has_weight = kind == "bias" and name.removesuffix("bias") + "weight" in arrays
        if not (kind == "weight" and array.ndim == 2) and not has_weight:
            raise InputError(f"{path}: {name} is not part of a linear layer. {_USE_A_MODULE}")
        if not np.isfinite(array).all():
            raise InputError(f"{path}: {name} holds NaN or infinity.")
    as_saved = [name for name in arrays if name.endswith("weight")]
    # A layer that takes the inputs, or gives the outputs, can sort anywhere by its name.
    ordered = natural_order(as_saved)
    gives = {arrays[name].shape[0] for name in ordered}
    takes = {arrays[name].shape[1] for name in ordered}
    by_ends = sorted(
        ordered, key=lambda n: (arrays[n].shape[1] in gives) + (arrays[n].shape[0] not in takes)
    )
    one_series = len({name.strip("0123456789.weight") for name in ordered}) == 1
    for names in (ordered, by_ends) if one_series else (as_saved, ordered, by_ends):
        weights = [arrays[name] for name in names]
        if all(first.shape[0] == second.shape[1] for first, second in pairwise(weights)):
            break
    else:
        shapes = ", ".join(f"{name} {arrays[name].shape}" for name in ordered)
        raise InputError(f"The layers in {path} do not form one chain: {shapes}. {_USE_A_MODULE}")
    biases = []
    for name, weight in zip(names, weights, strict=True):
        bias = arrays.get(name.removesuffix("weight") + "bias", np.zeros(len(weight), np.float32))
        if bias.shape != weight.shape[:1]:
            raise InputError(f"{path}: {name} is {weight.shape}, but its bias is {bias.shape}.")
        biases.append(bias)
    return Mlp(tuple(weights), tuple(biases), activation)
