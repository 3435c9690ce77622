"""A drop-down of the figures that apply, under the questions that they answer."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QPainter, QStandardItemModel
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from foldviz.figures.kinds import BY_QUESTION, is_offered
from foldviz.questions.store import if_known
from foldviz.study import Study
from foldviz.ui.qt.controls.widgets import Choice
from foldviz.view import View

_INDENT = 12  # pixels by which a figure stands in from its question
_LETTERS = 30  # of room: about the longest title
_MOST_VISIBLE = 40  # lines before the list scrolls; more than any view offers


@dataclass(frozen=True)
class Offer:
    """The figures that apply, and those that wait for a measurement to say whether they do."""

    applying: tuple[str, ...]
    undecided: tuple[str, ...] = ()


def offers(
    names: Collection[str], study: Study, view: View, other: Study | None
) -> Iterator[Offer]:
    """What is known at once, and then, if anything was undecided, the whole answer."""
    known = {name: if_known(is_offered, study, view, name, other) for name in names}
    undecided = tuple(name for name in names if known[name] is None)
    yield Offer(tuple(name for name in names if known[name]), undecided)
    if undecided:
        yield Offer(tuple(name for name in names if is_offered(study, view, name, other)))


class FigureChoice(Choice):
    def __init__(self, name: str, chosen: Callable[[str], object]) -> None:
        super().__init__(name, self._take, _LETTERS)
        self._chosen = chosen
        self._current: str | None = None
        self.listed: list[str] = []
        self.setMaxVisibleItems(_MOST_VISIBLE)
        self.setItemDelegate(_Indenting(self))

    def list_figures(self, names: Collection[str], current: str | None) -> None:
        lines: list[tuple[str, str | None]] = []
        for question, kinds in BY_QUESTION.items():
            if answers := [(kind.title, name) for name, kind in kinds.items() if name in names]:
                lines += [(question, None), *answers]
        self.listed = [name for _, name in lines if name]
        self.offer(lines)
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        bold = self.font()
        bold.setBold(True)
        for at, (_, name) in enumerate(lines):
            if name is None:
                model.item(at).setEnabled(False)
                model.item(at).setFont(bold)
        self._show(current)

    def _show(self, name: str | None) -> None:
        self._current = name
        self.select(name or "")  # None would select a question

    def _take(self, name: str | None) -> None:
        self._show(name or self._current)
        if name is not None:
            self._chosen(name)


class _Indenting(QStyledItemDelegate):
    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        placed = QStyleOptionViewItem(option)
        if index.flags() & Qt.ItemFlag.ItemIsEnabled:
            placed.rect = option.rect.adjusted(_INDENT, 0, 0, 0)
        super().paint(painter, placed, index)
