"""Where foldviz is running: with a display or not, and in a notebook or not."""

import os
import sys
from typing import Any


def has_display() -> bool:
    is_named = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return sys.platform != "linux" or bool(is_named)


def ipython_shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def is_in_notebook() -> bool:
    """A terminal's IPython has no kernel."""
    return hasattr(ipython_shell(), "kernel")
