"""Getting answers to the window without ever making it wait.

A panel *asks* with a function of the study. That runs in a thread, on remembered results only;
when it meets one that is missing, a worker computes it and the function is run again.
"""

import inspect
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from foldviz.errors import Cancelled, InputError
from foldviz.jobs.runners import Job, ProcessRunner, ThreadRunner
from foldviz.memory import Pending, deferring
from foldviz.progress import Progress

# Workers serve these channels first, and break off the later ones to do so.
URGENT = ("text", "scene", "bars", "finding", "rows", "curve")
_GRACE_MS = 600
_SAME_FRAME_SECONDS = 0.003
Handler = Callable[[Any], None]


@dataclass
class Ask:
    """`compute` may be a generator, whose every value is shown."""

    compute: Callable[[], Any]
    show: Handler
    fail: Handler
    thread: str
    pending: Pending | None = None


@dataclass
class Lane:
    """A worker, the thread that waits on it, and what it is doing."""

    process: ProcessRunner = field(default_factory=ProcessRunner)
    waiter: ThreadPoolExecutor = field(default_factory=partial(ThreadPoolExecutor, 1))
    runner: ProcessRunner | ThreadRunner | None = None
    pending: Pending | None = None
    progress: Progress | None = None
    ticket: int = 0


class Requests(QObject):
    progressed = Signal(object)
    _arrived = Signal(object)

    def __init__(self, first_worker: ProcessRunner | None = None) -> None:
        super().__init__()
        self._threads = {name: ThreadPoolExecutor(1) for name in ("scene", "facts", "paint")}
        self._lanes = {
            "analysis": Lane(first_worker or ProcessRunner()),
            "text": Lane(),
            "files": Lane(),
            "lab": Lane(),
        }
        self._asks: dict[str, Ask] = {}
        self._running: set[str] = set()
        self._queued: dict[str, list[tuple[Job, Handler, Handler, Handler | None]]] = {
            name: [] for name in self._lanes
        }
        self._generation, self._closed = 0, False
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return not (
            self._asks or self._running or any(lane.runner for lane in self._lanes.values())
        )

    def ask(
        self,
        channel: str,
        compute: Callable[[], Any],
        show: Handler,
        fail: Handler,
        thread: str = "facts",
    ) -> None:
        """A newer ask on the same channel replaces an older one."""
        self._asks[channel] = Ask(compute, show, fail, thread)
        self._attempt(channel)

    def forget(self, channel: str) -> None:
        self._asks.pop(channel, None)
        self._dispatch()

    def start(
        self, lane: str, job: Job, done: Handler, fail: Handler, watch: Handler | None = None
    ) -> None:
        """Run a job once; `watch` is given its partial results."""
        self._queued[lane].append((job, done, fail, watch))
        self._dispatch()

    def cancel(self, *lanes: str) -> None:
        """Stop these lanes, or all. A worker that does not answer in time is killed."""
        for name in lanes or self._lanes:
            lane, dropped, self._queued[name] = self._lanes[name], self._queued[name], []
            for channel, ask in list(self._asks.items()):
                if ask.pending is not None and _lane_for(ask.pending) == name:
                    self._asks.pop(channel).fail(Cancelled())
            for _, _, fail, _ in dropped:
                fail(Cancelled())
            if lane.runner is not None:
                lane.runner.cancel()
                QTimer.singleShot(_GRACE_MS, self, partial(self._insist, lane, lane.ticket))

    def cancel_started(self, name: str) -> None:
        """Stop a lane's one-off jobs, but not what panels are waiting for."""
        self._queued[name].clear()
        lane = self._lanes[name]
        if lane.runner is not None and lane.pending is None:
            lane.runner.cancel()

    def start_afresh(self) -> None:
        """Drop everything asked of the old study, so that no stale answer is ever shown."""
        self._generation += 1
        self._asks.clear()
        self.cancel("analysis", "text")

    def close(self) -> None:
        self._closed = True
        for lane in self._lanes.values():
            if lane.runner is not None:
                lane.runner.kill()
            lane.process.kill()
        for pool in (*self._threads.values(), *(lane.waiter for lane in self._lanes.values())):
            pool.shutdown(cancel_futures=True)
        for lane in self._lanes.values():  # one may have started in the meantime
            lane.process.kill()

    def _call(self, call: Callable[[], None]) -> None:
        if not self._closed:
            call()

    def _insist(self, lane: Lane, ticket: int) -> None:
        if lane.runner is not None and lane.ticket == ticket:
            lane.runner.kill()

    def _attempt(self, channel: str) -> None:
        if channel in self._running or self._closed:
            return
        ask, generation = self._asks[channel], self._generation
        ask.pending = None
        self._running.add(channel)

        def deliver(answer: Any) -> None:
            # An answer that is one step behind a dragged slider is still worth drawing.
            if generation == self._generation and channel in self._asks:
                ask.show(answer)

        def work() -> None:
            outcome: BaseException | None = None
            try:
                with deferring():
                    answers = ask.compute()
                    for answer in answers if inspect.isgenerator(answers) else [answers]:
                        self._arrived.emit(partial(deliver, answer))
            except (Pending, Exception) as error:
                outcome = _logged(error)
            self._arrived.emit(partial(self._attempted, channel, ask, outcome))

        future = self._threads[ask.thread].submit(work)
        if ask.thread == "scene":  # a quick answer then lands in the same frame as its cause
            wait([future], _SAME_FRAME_SECONDS)

    def _attempted(self, channel: str, ask: Ask, outcome: BaseException | None) -> None:
        self._running.discard(channel)
        if self._asks.get(channel) is not ask:
            if channel in self._asks:
                self._attempt(channel)
        elif isinstance(outcome, Pending):
            ask.pending = outcome
            if outcome.study.memory.knows(outcome.key):  # it arrived while this was running
                self._attempt(channel)
        else:
            del self._asks[channel]
            if outcome is not None:
                ask.fail(outcome)
        self._dispatch()

    def _dispatch(self) -> None:
        order = sorted(
            self._asks, key=lambda channel: (*URGENT, channel).index(channel) + (channel == "audit")
        )
        for name, lane in self._lanes.items():
            waiting = {
                channel: pending
                for channel in order
                if (pending := self._asks[channel].pending) and _lane_for(pending) == name
            }
            if lane.runner is None and self._queued[name]:
                self._run(lane, *self._queued[name].pop(0))
            elif lane.runner is None and waiting:
                pending = lane.pending = next(iter(waiting.values()))
                job = Job(pending.method, tuple(pending.arguments.values()), pending.study)
                self._run(
                    lane,
                    job,
                    partial(self._learned, pending),
                    partial(self._refused, pending),
                    None,
                )
            elif (
                lane.runner is not None
                and lane.pending is not None
                and (waiting or self._queued[name])
            ):
                wanted_by = [
                    channel
                    for channel, pending in waiting.items()
                    if pending.key == lane.pending.key
                ]
                overtaken = (
                    self._queued[name]
                    or next(iter(waiting)) in URGENT[:3]
                    and wanted_by == ["audit"]
                )
                superseded = (
                    not wanted_by
                    and not self._running
                    and all(one.method is not lane.pending.method for one in waiting.values())
                )
                if overtaken or superseded:
                    lane.runner.cancel()
        self._announce()

    def _run(
        self, lane: Lane, job: Job, done: Handler, fail: Handler, watch: Handler | None
    ) -> None:
        runner = lane.runner = (
            lane.process if job.study is None or job.study.is_portable else ThreadRunner()
        )
        lane.ticket, lane.progress = lane.ticket + 1, Progress("Working")

        def progressed(progress: Progress) -> None:
            lane.progress = progress
            if watch is not None and progress.partial is not None:
                watch(progress.partial)
            self._announce()

        def finished(handler: Handler, outcome: Any) -> None:
            lane.runner = lane.pending = lane.progress = None
            handler(outcome)
            self._dispatch()

        def work() -> None:
            try:
                result = runner.run(
                    job, lambda progress: self._arrived.emit(partial(progressed, progress))
                )
                self._arrived.emit(partial(finished, done, result))
            except (Cancelled, Exception) as error:
                self._arrived.emit(partial(finished, fail, _logged(error)))

        if not self._closed:
            lane.waiter.submit(work)

    def _learned(self, pending: Pending, result: Any) -> None:
        if pending.lasting:
            pending.study.memory.lasting[pending.key] = result
        else:
            pending.study.memory.keep(pending.key, result, False)
        for channel in [channel for channel, ask in self._asks.items() if ask.pending]:
            self._attempt(channel)

    def _refused(self, pending: Pending, error: BaseException) -> None:
        for channel, ask in list(self._asks.items()):
            waits = (
                ask.pending is not None
                and ask.pending.key == pending.key
                and ask.pending.study is pending.study
            )
            if waits and not isinstance(error, Cancelled):
                self._asks.pop(channel).fail(error)

    def _announce(self) -> None:
        busy = [lane.progress for lane in self._lanes.values() if lane.progress]
        self.progressed.emit(busy[-1] if busy else None)


def _lane_for(pending: Pending) -> str:
    """Typed text has a worker of its own, so loading the encoder holds nothing else up."""
    return "text" if pending.arguments.get("text") else "analysis"


def _logged(error: BaseException) -> BaseException:
    if not isinstance(error, Pending | Cancelled | InputError):
        traceback.print_exception(error)
    return error.with_traceback(None)
