"""Which axis of a tensor holds its units: the second, as after a convolution, or the last."""

from dataclasses import dataclass

from torch import Tensor, nn

_SECOND = (
    nn.modules.conv._ConvNd,
    nn.modules.batchnorm._NormBase,
    nn.GroupNorm,
    nn.PixelShuffle,
    nn.PixelUnshuffle,
)
_LAST = (nn.Linear, nn.Embedding, nn.LayerNorm, nn.RMSNorm, nn.RNNBase, nn.MultiheadAttention)


@dataclass(frozen=True)
class Units:
    """The units of one tensor: on which axis (1 or -1), how many, and how far apart in memory."""

    axis: int
    count: int
    stride: int
    ndim: int

    @classmethod
    def on(cls, axis: int, states: Tensor) -> Units:
        return cls(axis, states.shape[axis], states.stride(axis), states.ndim)


def find_units(module: nn.Module, states: Tensor, before: Units | None) -> Units | None:
    """torch's own layers say where their units are. For any other module they are followed from
    the latest such layer, `before`, through whatever transposes lie between. None if unclear."""
    if type(module).forward.__module__.startswith("torch.") and isinstance(module, _SECOND + _LAST):
        return Units.on(1 if isinstance(module, _SECOND) else -1, states)
    scale = getattr(module, "weight", None)  # a norm of the user's own has one for each unit
    counts = [len(scale)] if isinstance(scale, Tensor) and scale.ndim == 1 else []
    for count in counts + ([before.count] if before else []):
        axes = [axis for axis in (1, -1) if states.shape[axis] == count]
        if len(axes) == 2 and before:  # a transpose leaves the units where they were in memory
            moved = states.stride(-before.axis) == before.stride != states.stride(before.axis)
            axes = [-before.axis if moved else before.axis]
        if len(axes) == 1:
            return Units.on(axes[0], states)
    # Joining or gating changes the number of units, but not their place.
    return Units.on(before.axis, states) if before and before.ndim == states.ndim else None
