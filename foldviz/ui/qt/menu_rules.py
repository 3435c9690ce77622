"""Which menu items apply. One that this study could never use is hidden, and one that awaits
something that the user can do now, such as selecting rows, is greyed."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from foldviz.storage.saved import SUFFIX
from foldviz.study import Study
from foldviz.view import Filter, View


def _is_saved(study: Study) -> bool:
    return study.options is not None and study.options.source.endswith(SUFFIX)


def _has_layers(study: Study) -> bool:
    return len(study.layers) > 1


def _can_run(study: Study) -> bool:
    return study.description.is_runnable


def _reads_text(study: Study) -> bool:
    return study.description.cannot_read_text is None


def _has_selection(view: View) -> bool:
    return bool(view.selection)


_SHOWN_IF: dict[str, Callable[[Study], bool]] = {
    "Locate the model…": _is_saved,
    "Previous layer": _has_layers,
    "Next layer": _has_layers,
    "Type a sentence": lambda study: _reads_text(study) and not study.description.takes_images,
    "Patch only these": _can_run,
    "Search this cell deeper": lambda study: bool(study.features),
    "Follow an output…": _can_run,
    "Reset the patch": lambda study: _can_run(study) or _reads_text(study),
}
_ENABLED_IF: dict[str, Callable[[View], bool]] = {
    "Clear": lambda view: bool(view.selection or view.filter.search),
    "Isolate": _has_selection,
    "Show all rows": lambda view: view.filter != Filter(),
    "Nearest neighbours": lambda view: bool(view.selection or view.text),
    "Make a feature…": _has_selection,
    "Mark as A": _has_selection,
    "Axis from A to this selection": _has_selection,
    "Patch only these": _has_selection,
    "Export rows…": _has_selection,
    "Search this cell deeper": lambda view: bool(view.feature) and not view.deep,
    "Reset the patch": lambda view: bool(view.patch.setting),
}
_NEED_A_STUDY = (
    "Open a second model…",
    "Save study…",
    "Export figure…",
    "Export report…",
    "Side by side",
    "Find rows",
    "Select all shown",
    "Add bookmark…",
    "Guided tour",
)


def follow_rules(actions: Mapping[str, QAction], study: Study | None, view: View) -> None:
    for name, applies in _SHOWN_IF.items():
        actions[name].setVisible(study is not None and applies(study))
    for name, is_ready in _ENABLED_IF.items():
        actions[name].setEnabled(is_ready(view))
    for name in _NEED_A_STUDY:
        actions[name].setEnabled(study is not None)


def hide_empty_sections(menu: QMenu) -> None:
    has_items = False
    for action in reversed(menu.actions()):
        if action.isSeparator():
            action.setVisible(has_items)
            has_items = False
        else:
            has_items |= action.isVisible()
