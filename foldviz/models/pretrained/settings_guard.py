"""Some models change their own settings as they run, so that one text would affect the next.

BigBird, for one, switches to full attention for good when it meets a short text.
"""

from typing import Any

from torch import nn


class SettingsGuard:
    """Remembers a model's switches and submodules as they were loaded."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        self._loaded = [(module, _settings(module)) for module in model.modules()]

    def keep(self) -> None:
        """Call it after a trial. If that changed anything, so may any run, and each is undone."""
        changed = [
            (module, as_loaded)
            for module, as_loaded in self._loaded
            if _settings(module) != as_loaded
        ]

        def undo(*_: Any) -> None:
            for module, as_loaded in changed:
                for name, setting in as_loaded.items():
                    setattr(module, name, setting)

        if changed:
            undo()
            self._model.register_forward_hook(undo, always_call=True)


def _settings(module: nn.Module) -> dict[str, Any]:
    """Flags are left alone: RWKV's records that it has rescaled its weights, which stay so."""
    switches = {
        name: setting
        for name, setting in vars(module).items()
        if isinstance(setting, str) and not name.startswith("_")
    }
    return switches | dict(module.named_children())
