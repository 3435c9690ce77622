"""The live view: an anywidget on a session. It talks through the kernel, and opens no port."""

import base64
import html
import io
import uuid
from contextlib import suppress
from typing import Any

import anywidget
import traitlets
from IPython.display import HTML, display

from foldviz.core.errors import InputError
from foldviz.figures.export import captioned_chart, save_chart
from foldviz.figures.page import Page
from foldviz.figures.web_files import viewer_script, viewer_styles
from foldviz.session.loop import EventLoop, Mailbox
from foldviz.session.requests import Requests
from foldviz.session.session import Session
from foldviz.study import Study
from foldviz.ui.surroundings import ipython_shell
from foldviz.ui.web.presenter import Presenter
from foldviz.view import View

_STILL = Page(dpi=110)  # about as wide as a notebook's column
_STILL_SECONDS = 2.0  # of rest before it is redrawn, since that holds the kernel for a moment


class LiveView(anywidget.AnyWidget):
    """`selection` holds the rows that were lassoed, and `view` is what `foldviz.figure` takes.
    Both can be set."""

    _esm = viewer_script("widget")
    _css = viewer_styles()
    still_id = traitlets.Unicode().tag(sync=True)

    def __init__(self, study: Study, view: View, loop: EventLoop) -> None:
        super().__init__(still_id=uuid.uuid4().hex)
        self.study = study
        self._session = Session(Requests(loop, in_process=True))
        self._mailbox = Mailbox(loop)
        self._presenter = Presenter(self._session, self.send)
        self._displayed_in: int | None = None  # the number of the cell
        self._still: Any = None
        self._still_of = view
        # A notebook may deliver messages on another thread than that of its cells.
        self.on_msg(lambda _, message, __: self._mailbox.post(self._presenter.receive, message))
        self._session.open(study, view)
        self._session.changed.connect(self._await_rest)

    @property
    def view(self) -> View:
        return self._session.view

    @view.setter
    def view(self, view: View) -> None:
        self._presenter.go(view)

    @property
    def selection(self) -> list[int]:
        return list(self.view.selection)

    @selection.setter
    def selection(self, rows: Any) -> None:
        self._session.select(self.study.rows.checked(rows).tolist() if len(rows) else [])

    def display(self) -> None:
        """The still picture is an output of its own, since a saved notebook loses its widgets."""
        self._displayed_in = ipython_shell().execution_count
        still = self._still_picture()
        live, metadata = self._repr_mimebundle_() or ({}, {})
        display(live | {"text/plain": ""}, metadata=metadata, raw=True)
        self._still = display(still, display_id=True)

    def _ipython_display_(self) -> None:
        if self._displayed_in != ipython_shell().execution_count:  # `show` has just displayed it
            self.display()

    def close(self) -> None:
        if hasattr(self, "_presenter"):
            self._mailbox.is_closed = True
            self._session.requests.close()
        super().close()

    def _await_rest(self) -> None:
        self._mailbox.post_later(_STILL_SECONDS, self._renew_still, self.view)

    def _renew_still(self, view: View) -> None:
        if self._still is None or view is not self.view or view == self._still_of:
            return
        if not self._session.requests.is_idle:
            self._await_rest()
            return
        with suppress(InputError):  # the live view says what is wrong with this one
            self._still.update(self._still_picture())

    def _still_picture(self) -> Any:
        self._still_of = self.view
        chart = captioned_chart(self.study, self.view, "view", None)
        image = io.BytesIO()
        save_chart(chart, image, "png", _STILL)
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        said = html.escape(chart.sentence)
        return HTML(f'<img class="foldviz-still-{self.still_id}" alt="{said}" src="{source}">')
