"""A front end's state: the open study, the view, and the way back through earlier views."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from psygnal import Signal

from foldviz.core.errors import Cancelled, InputError
from foldviz.core.inputs import SAVED_STUDY, check_output
from foldviz.core.palette import LIGHT, Theme
from foldviz.scene.opening import at_cell, first_view
from foldviz.session.lane import Handler
from foldviz.session.requests import FILES, Requests
from foldviz.session.runners import Job
from foldviz.study import Study
from foldviz.view import HELD_OUT, SELECTED, TYPED, Bookmark, Patch, View

_MOST_UNDO = 100  # each view may hold a selection of many rows
_UNSET = object()
_HELD = object()
_PICTURE = "scene"  # the channel whose answer is the picture
_WENT_BACK = "Cancelled, so this is the view from before. View ▸ Redo tries the other again."


@dataclass
class Watch:
    """Asks again whenever `key(view)` changes; a key of None means there is nothing to show.

    A watch that runs the model on many rows has a `held` handler. Where that is slow, it is asked
    only once the user has chosen something, and until then `held` is called in its place.
    """

    channel: str
    key: Callable[[View], Any]
    compute: Callable[[Study, View], Any]
    show: Handler
    fail: Handler
    thread: str = "facts"
    waiting: Callable[[], None] | None = None
    held: Callable[[], None] | None = None
    last: Any = _UNSET


class Session:
    opened = Signal()
    changed = Signal()
    themed = Signal()
    bookmarked = Signal()
    failed = Signal(str)
    told = Signal(str)  # news that is no error
    loading = Signal(str)  # the name of what is being opened, or nothing once that has ended
    resumed_empty = Signal()  # Resume was chosen with no study open

    def __init__(self, requests: Requests) -> None:
        self.requests = requests
        self.study: Study | None = None
        self.other: Study | None = None
        self.view = View("")
        self.theme: Theme = LIGHT
        self.unsaved = False
        self.untouched = True  # nothing has been chosen yet, so the audit may pick the view
        self._has_chosen = False  # a layer, a column or a patch; turning the view does not count
        self._past: list[View] = []
        self._future: list[View] = []
        self.gesture: str | None = None
        self._watches: list[Watch] = []
        self._is_pictured = False  # whether the picture of this view has been shown
        self._last_pictured: View | None = None
        self._lost_picture = False  # to a cancel
        requests.cancelled.connect(self._keep_a_picture)

    def open(self, study: Study, view: View | None = None) -> None:
        self._last_pictured = None
        self._is_pictured = False
        self.requests.start_afresh()
        self.study = study
        self.other = None
        self.unsaved = False
        self.untouched = (view or study.view) is None
        self._has_chosen = view is not None
        self.gesture = None
        self.view = view or study.view or first_view(study)
        self._past = []
        self._future = []
        self.opened.emit()
        self.bookmarked.emit()
        self.refresh()

    def watch(self, watch: Watch) -> None:
        self._watches.append(watch)

    def refresh(self, *channels: str) -> None:
        """Ask these channels again. With none named, resume everything."""
        if self.study is None and not channels:
            self.resumed_empty.emit()
        for watch in self._watches:
            if not channels or watch.channel in channels:
                watch.last = _UNSET
        self._announce()

    def update(self, gesture: str | None = None, **changes: Any) -> None:
        """Changes in one `gesture`, such as a drag, are undone together."""
        self.go(replace(self.view, **changes), gesture)

    def go(self, view: View, gesture: str | None = None) -> None:
        self._has_chosen |= view.intervention != self.view.intervention
        self._move(view, gesture)

    def suggest(self, view: View, gesture: str | None = None) -> None:
        """Go to a view that the user may not have chosen, such as the audit's best finding. Before
        anything is chosen, it becomes the start: what stood in for it is no step to undo."""
        is_start = self.untouched
        self._move(view, gesture)
        if is_start:
            self._past = []

    def _move(self, view: View, gesture: str | None = None) -> None:
        if (view.patch.scope == SELECTED and not view.selection) or (
            view.patch.scope == TYPED and not view.text
        ):
            view = replace(view, patch=replace(view.patch, scope=HELD_OUT, setting=()))
        meanings = {(one.subject, one.intervention.is_steer) for one in (view, self.view)}
        if len(meanings) > 1 and view.patch == self.view.patch:
            view = replace(view, patch=Patch(scope=view.patch.scope))  # τ means something else here
        if view == self.view or self.study is None:
            return
        if gesture is None or gesture != self.gesture:
            self._past = [*self._past[-_MOST_UNDO:], self.view]
        self._leave_for(view)
        self.gesture = gesture
        self._future = []
        self.untouched = False
        self._announce()

    def amend(self, **changes: Any) -> None:
        """Complete the current view without making a step to undo."""
        self.view = replace(self.view, **changes)

    def go_to_cell(self, layer: str, feature: str | None) -> None:
        self.choose(at_cell(self.view, layer, feature))

    def choose(self, view: View) -> None:
        """Go to what the user has clicked, even if it is in view already."""
        self._has_chosen = True
        self._move(view)
        self._announce()

    def go_to_layer(self, layer: str) -> None:
        if layer != self.view.layer:
            is_quick = self.study is not None and self.study.network.is_instant(layer)
            overlay = self.view.overlay if self.view.overlay != "surface" or is_quick else None
            self.update(
                layer=layer,
                patch=replace(self.view.patch, kind=None, setting=()),
                overlay=overlay,
                deep=False,
            )

    def set_patch(self, gesture: str | None = None, **changes: Any) -> None:
        self.go(self.view.with_patch(**changes), gesture)

    def set_text(self, text: str) -> None:
        """A first sentence becomes what τ changes. Once it is gone, its τ must not pass to rows."""
        patch = self.view.patch
        if text and not self.view.text:
            patch = replace(patch, scope=TYPED)
        elif not text and patch.scope == TYPED:
            patch = replace(patch, scope=HELD_OUT, setting=())
        self.update("text", text=text, patch=patch)

    def select(self, rows: Iterable[int], adding: bool = False) -> None:
        """A single row becomes what τ changes, unless τ is already set."""
        view = self.view
        selection = tuple(sorted({*view.selection, *rows})) if adding else tuple(rows)
        scope = SELECTED if len(selection) == 1 and not view.patch.setting else view.patch.scope
        self.update(selection=selection, patch=replace(view.patch, scope=scope))

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def set_bookmarks(self, bookmarks: tuple[Bookmark, ...]) -> None:
        if self.study is not None:
            self.study.bookmarks = bookmarks
            self.unsaved = True
            self.bookmarked.emit()

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        self.themed.emit()

    def write(
        self, job: Job, path: Path, done: Callable[[], None], inputs: Iterable[Path] = ()
    ) -> None:
        """Run a job that writes `path`, unless that is an input of an open study or in `inputs`.
        The job may return something to tell the user."""

        def written(notice: str | None) -> None:
            if notice:
                self.failed.emit(notice)
            done()

        own, other = (one.inputs if one else frozenset() for one in (self.study, self.other))
        try:
            check_output(path, own, resaving=path.suffix == SAVED_STUDY)
            check_output(path, other.union(inputs) - own)
        except InputError as error:
            self.complain(error)
        else:
            self.requests.start(FILES, job, written, self.complain)

    def complain(self, error: BaseException) -> None:
        if not isinstance(error, Cancelled):
            self.failed.emit(explained(error))

    def _step(self, source: list[View], target: list[View]) -> None:
        if source:
            target.append(self.view)
            self._leave_for(source.pop())
            self.gesture = None
            self._announce()

    def _leave_for(self, view: View) -> None:
        if self._is_pictured:
            self._last_pictured = self.view
        self.view = view

    def _keep_a_picture(self) -> None:
        """Cancelling a slow view goes back to the last one that was drawn."""
        before = self._last_pictured
        if self._lost_picture and before is not None and before != self.view:
            self._future = [self.view]
            if self._past[-1:] == [before]:
                self._past.pop()
            self.view = before
            self.gesture = None
            self._announce()
            self.told.emit(_WENT_BACK)
        self._lost_picture = False

    def _ask(self, watch: Watch, study: Study) -> None:
        key = watch.last

        def show_picture(answer: Any) -> None:
            self._is_pictured = watch.last is key
            watch.show(answer)

        def lose_picture(error: BaseException) -> None:
            self._lost_picture = isinstance(error, Cancelled)
            watch.fail(error)

        show, fail = watch.show, watch.fail
        if watch.channel == _PICTURE:
            self._is_pictured = False
            show, fail = show_picture, lose_picture
        compute = partial(watch.compute, study, self.view)
        self.requests.ask(watch.channel, compute, show, fail, watch.thread)

    def _is_slow(self, study: Study) -> bool:
        return study.description.is_runnable and not study.network.is_instant(self.view.layer)

    def _announce(self) -> None:
        if self.study is None:
            return
        may_run_the_model = self._has_chosen or not self._is_slow(self.study)
        for watch in self._watches:
            key = watch.key(self.view)
            held = None if may_run_the_model or key is None else watch.held
            if held is not None:
                key = _HELD, key
            if key == watch.last:
                continue
            watch.last = key
            if watch.waiting is not None:
                watch.waiting()
            if key is None:
                self.requests.forget(watch.channel)
            elif held is not None:
                self.requests.forget(watch.channel)
                held()
            else:
                self._ask(watch, self.study)
        self.changed.emit()


def explained(error: BaseException) -> str:
    if isinstance(error, Cancelled):
        return "Cancelled. Analyse ▸ Resume carries on."
    return (
        str(error)
        if isinstance(error, InputError)
        else f"Something went wrong inside foldviz: {error}"
    )
