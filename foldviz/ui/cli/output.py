"""What a command prints."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len, set_cell_size

from foldviz.core.palette import shortened
from foldviz.core.progress import Progress, listening
from foldviz.core.values import plain

_LONGEST_LINE = 2000  # characters: room for a paragraph, but not for a row's whole document
_WIDEST_CELL = 110  # characters, so that one long text does not widen its column without limit


@dataclass(frozen=True)
class Answer:
    """A command's result: `lines` for a reader, `content` for --json, and the exit `status`."""

    lines: Sequence[str]
    content: Any = None
    status: int = 0
    warning: str | None = None

    def print(self, as_json: bool) -> None:
        if self.warning:
            print(f"foldviz: {self.warning}", file=sys.stderr)
        if as_json:
            print(json.dumps(plain(self.content)), flush=True)
        else:  # a user's text must not reach the terminal as control codes
            print("\n".join(shortened(line, _LONGEST_LINE) for line in self.lines), flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    def text(cell: Any) -> str:
        if cell is None or cell != cell:  # missing, or NaN
            return "–"
        return f"{cell:z.2f}" if isinstance(cell, float) else shortened(str(cell), _WIDEST_CELL)

    lines = [[text(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return [
        "",
        *("  ".join(map(set_cell_size, line, widths, strict=True)).rstrip() for line in lines),
        "",
    ]


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar on a terminal; elsewhere, nothing, so that logs hold only errors."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def listen(progress: Progress | None) -> None:
            if progress is not None and progress.is_notice:
                bar.console.print(progress.message, markup=False, highlight=False)
            elif progress is not None:
                bar.update(
                    task,
                    description=shortened(progress.message, 70),
                    completed=progress.done,
                    total=progress.total or 1,
                )

        with listening(listen):
            yield
