"""Starting the live view in a notebook's cell, or saying in a sentence why it cannot start."""

import asyncio
from importlib.util import find_spec
from typing import Any

from foldviz.core.errors import InputError
from foldviz.scene.opening import view_of
from foldviz.study import Study
from foldviz.ui.surroundings import is_in_notebook


def show_inline(study: Study) -> Any:
    if not is_in_notebook():
        raise InputError("The live view needs a notebook. Here, use foldviz.figure for a picture.")
    if find_spec("anywidget") is None:
        raise InputError("The live view needs anywidget: run %pip install anywidget, and reload.")
    from foldviz.ui.web.widget import LiveView

    widget = LiveView(study, view_of(study), asyncio.get_running_loop())
    widget.display()
    return widget
