"""The range of a variable's values that its shape is shown for."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from foldviz.core.palette import shortened
from foldviz.scene.opening import with_span
from foldviz.scene.shown_shape import ShownShape, shown_shape
from foldviz.session.session import Session, Watch, explained
from foldviz.ui.qt.controls.widgets import TextBox, button, column, label, literal, popup, row, say
from foldviz.view import GEOMETRY, View

_LONGEST_END = 10  # characters of each end, on the button


class RangeControl(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._whole = 0.0, 0.0
        self.ends = [TextBox(), TextBox()]
        for box, name in zip(self.ends, ("First value", "Last value"), strict=True):
            box.setAccessibleName(name)
            box.textEdited.connect(self._read)
        self.problem = label(role="muted")
        self.problem.hide()
        self.everything = button("All", self._show_all, "Show every value")
        first, last = self.ends
        fields = row(label("From", wrap=False), first, label("to", wrap=False), last)
        content = column(row(fields, self.everything), self.problem, margin=8)
        self.button = popup("All values", content, "The range of values to show")
        self.setLayout(row(self.button))
        session.watch(Watch("range", shape_key, shown_shape, self._follow, lambda _: None))

    def _follow(self, shape: ShownShape) -> None:
        geometry = shape.geometry
        has_range = not (geometry.is_sheet or shape.value_axis.is_discrete or geometry.hidden)
        self.setVisible(has_range)
        if not has_range:
            return
        self._whole = float(geometry.places.min()), float(geometry.places.max())
        first, last = (shortened(end, _LONGEST_END) for end in shape.ends)
        self.button.setText(literal(f"{first} to {last}" if shape.span else "All values"))
        if not any(box.hasFocus() for box in self.ends):
            for box, end in zip(self.ends, shape.ends, strict=True):
                box.setText(end)

    def _read(self) -> None:
        session = self._session
        ends = [box.text() for box in self.ends]
        assert session.study is not None
        spanned = partial(with_span, session.study, session.view, ends)
        session.requests.ask("typed range", spanned, self._show, self._refuse)

    def _show(self, view: View) -> None:
        say(self.problem, "")
        axes = self._session.view.axes
        self._session.update("range", axes=replace(axes, span=view.axes.span))

    def _show_all(self) -> None:
        say(self.problem, "")
        self._session.update(axes=replace(self._session.view.axes, span=self._whole))
        self.button.menu().close()

    def _refuse(self, error: BaseException) -> None:
        say(self.problem, explained(error))


def shape_key(view: View) -> object:
    return (view.layer, view.axes) if view.axes.kind == GEOMETRY else None
