"""Which submodules of a live module to watch."""

from collections.abc import Sequence

from torch import nn

from foldviz.core.errors import unknown

_MOST_LAYERS = 32  # watched by default; each is stored for every row, and probed
_PASS_THROUGH = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d, nn.Identity, nn.Flatten)
# Their children are an adapter's halves, or are never called.
_INDIVISIBLE = (nn.Linear, nn.Embedding, nn.modules.conv._ConvNd, nn.MultiheadAttention)


def chosen_parts(model: nn.Module, names: Sequence[str] | None) -> dict[nn.Module, str]:
    """The named submodules; by default the leaves, or in a deep model its larger parts."""
    parts = {name: module for name, module in model.named_modules() if name} or {"output": model}
    for name in names or ():
        if name not in parts:
            raise unknown("submodule", name, parts)
    if names is not None:
        return {parts[name]: name for name in names}
    level = [model]
    while True:
        finer = [part for module in level for part in _finer(module)]
        # However many blocks there are, they say more than the one module that holds them all.
        too_many = len(finer) > _MOST_LAYERS and level != [model] and not _hides_blocks(level)
        if finer == level or too_many:
            return {module: name for name, module in parts.items() if module in level}
        level = finer


def _finer(module: nn.Module) -> list[nn.Module]:
    """Its children, with lists of modules opened, or itself if it has none."""
    children = [child for child in module.children() if not isinstance(child, _PASS_THROUGH)]
    if not children or isinstance(module, _INDIVISIBLE):
        return [module]
    lists = (nn.ModuleList, nn.ModuleDict)
    return [
        part
        for child in children
        for part in (_finer(child) if isinstance(child, lists) else [child])
    ]


def _hides_blocks(level: list[nn.Module]) -> bool:
    """Whether one of them holds a list of blocks longer than the whole level."""
    inside = (part for module in level for part in module.children())
    return any(isinstance(part, nn.ModuleList) and len(part) > len(level) for part in inside)
