"""A bar for each output: its logit or probability now, and a tick where it was."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from foldviz.networks.protocol import Description
from foldviz.palette import BLUE, LIGHT, ORANGE, shortened
from foldviz.patching.answers import Likely
from foldviz.patching.single import Patched

_ROW_HEIGHT, _MOST_BARS = 18, 10


@dataclass(frozen=True)
class Bar:
    """A logit, or if it `is_probability`, that. `figures` are written beside it."""

    name: str
    before: float
    after: float
    figures: tuple[str, str]
    is_probability: bool = False
    share: float | None = None  # of the rows on which a logit is on


def likely_bars(listed: tuple[Likely, ...]) -> list[Bar]:
    return [
        Bar(one.name, one.before, one.after, (f"{one.before:.0%}", f"{one.after:.0%}"), True)
        for one in listed
    ]


def make_bars(description: Description, patched: Patched, followed: str | None) -> list[Bar]:
    if patched.likeliest:
        return likely_bars(patched.likeliest)
    before, after = patched.before.mean(0), patched.after.mean(0)
    shares, names = description.verdicts(patched.after).mean(0), description.outputs
    ranked = sorted(
        range(len(names)), key=lambda at: (names[at] != followed, -shares[at], -after[at])
    )
    return [
        Bar(
            names[at],
            before[at],
            after[at],
            (
                f"{after[at]:+z.1f}",
                f"{shares[at]:.0%}" if len(patched.rows) > 1 else "yes" if shares[at] else "no",
            ),
            share=shares[at],
        )
        for at in sorted(ranked[:_MOST_BARS])
    ]


class Bars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self.theme, self.followed, self.reach = LIGHT, "", 1.0
        self.setAccessibleName("Outputs")

    def show_bars(self, bars: list[Bar], followed: str = "", reach: float = 1) -> None:
        if len(bars) != len(self.bars):
            self.setFixedHeight(_ROW_HEIGHT * len(bars))
        self.bars, self.followed, self.reach = bars, followed, reach
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        widest = max(
            (self.fontMetrics().horizontalAdvance(bar.name) for bar in self.bars), default=0
        )
        left, right = min(130, widest + 18), self.width() - 90
        middle, ink, reach = (left + right) / 2, QColor(self.theme.ink), self.reach
        if self.bars and self.bars[0].is_probability:
            middle, reach = left, max(0.25, *(max(bar.before, bar.after) for bar in self.bars))
        with QPainter(self) as painter:
            font = painter.font()
            for at, bar in enumerate(self.bars):
                top = at * _ROW_HEIGHT
                before, after = np.clip([bar.before / reach, bar.after / reach], -1, 1) * (
                    right - middle
                )
                painter.fillRect(
                    QRectF(left, top + 3, right - left, _ROW_HEIGHT - 6),
                    QColor(self.theme.background),
                )
                painter.fillRect(
                    QRectF(middle, top + 3, after, _ROW_HEIGHT - 6).normalized(),
                    QColor(ORANGE if after > 0 else BLUE),
                )
                painter.fillRect(QRectF(middle + before - 0.5, top + 1, 1.5, _ROW_HEIGHT - 2), ink)
                font.setBold(bar.name == self.followed)
                painter.setFont(font)
                name = painter.fontMetrics().elidedText(
                    shortened(bar.name), Qt.TextElideMode.ElideRight, left - 4
                )
                painter.drawText(
                    QRectF(0, top, left, _ROW_HEIGHT), Qt.AlignmentFlag.AlignVCenter, name
                )
                for start, text in zip((right, right + 45), bar.figures, strict=True):
                    painter.drawText(
                        QRectF(start, top, 45, _ROW_HEIGHT),
                        Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                        text,
                    )
