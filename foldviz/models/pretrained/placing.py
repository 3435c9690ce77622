"""Where a model's weights go, and whether they fit there. This is settled before any is read."""

import math
from pathlib import Path
from typing import Any

import psutil
import torch
from safetensors import safe_open

from foldviz.core.devices import torch_device
from foldviz.core.errors import TooLarge
from foldviz.models.pretrained.checkpoint import Checkpoint, stored_dtype

_ROOM = 0.9  # of the free memory; the rest is for activations


def placement(checkpoint: Checkpoint, folder: Path) -> dict[str, Any]:
    """The options of `from_pretrained` that send the weights straight to their devices."""
    dtype = getattr(torch, checkpoint.dtype)
    device = torch_device(checkpoint.device)
    needed = _weight_count(folder) * dtype.itemsize
    free = _free_memory(device)
    if needed > _ROOM * sum(free):
        gpus = f"{len(free)} GPUs" if len(free) > 1 else f"{len(free)} GPU"
        where = gpus if device == "cuda" else "this machine"
        advice = " --dtype bfloat16 needs half as much." if dtype.itemsize > 2 else ""
        raise TooLarge(
            f"{checkpoint.title} needs {needed / 1e9:.1f} GB of weights in {checkpoint.dtype}, "
            f"and {sum(free) / 1e9:.1f} GB are free on {where}.{advice}"
        )
    # Trained weights that are about to be replaced by random ones stay off the device.
    if device == "cpu" or checkpoint.untrained:
        return {"dtype": dtype}
    if needed <= _ROOM * max(free):
        return {
            "dtype": dtype,
            "device_map": f"cuda:{free.index(max(free))}" if device == "cuda" else device,
        }
    limits = {at: int(_ROOM * size) for at, size in enumerate(free)}
    return {"dtype": dtype, "device_map": "balanced", "max_memory": limits}


def _free_memory(device: str) -> list[int]:
    if device != "cuda":
        return [psutil.virtual_memory().available]
    torch.cuda.empty_cache()
    return [torch.cuda.mem_get_info(at)[0] for at in range(torch.cuda.device_count())]


def _weight_count(folder: Path) -> int:
    count = 0
    for path in folder.glob("model*.safetensors"):
        with safe_open(path, "pt") as file:
            count += sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
    pickled = sum(path.stat().st_size for path in folder.glob("pytorch_model*.bin"))
    return count or pickled // getattr(torch, stored_dtype(folder), torch.float32).itemsize
