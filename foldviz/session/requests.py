"""Getting answers to a front end without ever making it wait.

A panel *asks* with a function of the study. That runs in a thread, on remembered results only;
when it meets one that is missing, a worker computes it and the function is run again.
"""

import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from typing import Any

from psygnal import Signal

from foldviz.core.errors import Cancelled
from foldviz.models.network import Ability
from foldviz.questions.store import Pending, Request, deferring
from foldviz.session.lane import Handler, Lane, Task, logged
from foldviz.session.loop import EventLoop, Mailbox
from foldviz.session.runners import Job, ProcessRunner
from foldviz.study import Study

# Each lane has a worker process of its own.
ANALYSIS = "analysis"
TEXT = "text"
FILES = "files"
LAB = "lab"
# Workers serve these channels first, and then any other that the user has asked for.
URGENT = ("text", "scene", "bars", "controls", "finding", "shape", "rows", "curve")
# These fill the grid unasked, so they come last, and are broken off for any that comes earlier.
BACKGROUND = ("shapes", "audit")
_SAME_FRAME_SECONDS = 0.008  # half a frame at 60 Hz


@dataclass
class Ask:
    """`compute` may be a generator, whose every value is shown. `stopped` names the lanes that
    were cancelled while it ran in its thread, so that it does not start them again."""

    compute: Callable[[], Any]
    show: Handler
    fail: Handler
    thread: str
    request: Request | None = None
    stopped: tuple[str, ...] = ()


class Requests:
    progressed = Signal(object)
    cancelled = Signal()  # once every ask that was stopped has been told so

    def __init__(
        self, loop: EventLoop, first_worker: ProcessRunner | None = None, in_process: bool = False
    ) -> None:
        """With `in_process`, threads do all the work, and no second copy of a model is loaded."""
        self._mailbox = Mailbox(loop)
        self._threads = {name: ThreadPoolExecutor(1) for name in ("scene", "facts", "paint")}
        self._lanes = {ANALYSIS: Lane(self._mailbox, first_worker, in_process)}
        self._lanes |= {name: Lane(self._mailbox, None, in_process) for name in (TEXT, FILES, LAB)}
        for lane in self._lanes.values():
            lane.progressed.connect(self._announce)
            lane.freed.connect(self._dispatch)
        self._asks: dict[str, Ask] = {}
        self._running: set[str] = set()
        self._generation = 0

    @property
    def is_idle(self) -> bool:
        return not (self._asks or self._running or any(lane.task for lane in self._lanes.values()))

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
        runs_on = ANALYSIS if job.may_run_the_model and _has_large_model(job.study) else lane
        self._lanes[runs_on].queue.append(Task(lane, job, done, fail, watch))
        self._dispatch()

    def cancel(self, *lanes: str) -> None:
        """Stop these lanes, or all."""
        names = lanes or tuple(self._lanes)
        for name in names:
            for channel in self._waiting_on(name):
                if ask := self._asks.pop(channel, None):  # an earlier handler may have dropped it
                    ask.fail(Cancelled())
        for ask in self._asks.values():
            ask.stopped += names
        for lane in self._lanes.values():
            lane.cancel(names)
        self.cancelled.emit()

    def cancel_started(self, name: str) -> None:
        """Stop a lane's one-off jobs, but not what panels are waiting for."""
        lane = self._lanes[name]
        lane.queue = [task for task in lane.queue if task.purpose != name]
        if lane.task is not None and lane.task.request is None and lane.task.purpose == name:
            lane.interrupt()

    def start_afresh(self) -> None:
        """Drop everything asked of the old study, so that no stale answer is ever shown."""
        self._generation += 1
        self._asks.clear()
        self.cancel(ANALYSIS, TEXT)

    def close(self) -> None:
        self._mailbox.is_closed = True
        for lane in self._lanes.values():
            lane.close()
        for pool in self._threads.values():
            pool.shutdown(cancel_futures=True)

    def _attempt(self, channel: str) -> None:
        if channel in self._running or self._mailbox.is_closed:
            return
        ask = self._asks[channel]
        generation = self._generation
        ask.request = None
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
                        self._mailbox.post(deliver, answer)
            except (Pending, Exception) as error:
                outcome = logged(error)
            self._mailbox.post(self._attempted, channel, ask, outcome)

        future = self._threads[ask.thread].submit(work)
        if ask.thread == "scene":  # a quick answer then lands in the same frame as its cause
            wait([future], _SAME_FRAME_SECONDS)

    def _attempted(self, channel: str, ask: Ask, outcome: BaseException | None) -> None:
        self._running.discard(channel)
        if self._asks.get(channel) is not ask:
            if channel in self._asks:
                self._attempt(channel)
        elif isinstance(outcome, Pending) and _lane_for(outcome.request) in ask.stopped:
            del self._asks[channel]
            ask.fail(Cancelled())
            self.cancelled.emit()
        elif isinstance(outcome, Pending):
            ask.request = request = outcome.request
            if request.study.store.holds(request.key):  # it arrived while this was running
                self._attempt(channel)
        else:
            del self._asks[channel]
            if outcome is not None:
                ask.fail(outcome)
        self._dispatch()

    def _waiting_on(self, lane: str) -> dict[str, Request]:
        """The channels that need this lane, the most urgent first."""
        order = sorted(self._asks, key=_urgency)
        needs = {channel: self._asks[channel].request for channel in order}
        return {
            channel: need for channel, need in needs.items() if need and _lane_for(need) == lane
        }

    def _dispatch(self) -> None:
        for name, lane in self._lanes.items():
            waiting = self._waiting_on(name)
            if lane.task is None and lane.queue:
                lane.run(lane.queue.pop(0))
            elif lane.task is None and waiting:
                channel, request = next(iter(waiting.items()))
                if not self._may_be_overtaken(channel):
                    lane.run(self._task_for(request))
            elif lane.task is not None and lane.task.request is not None:
                if lane.queue or self._should_give_way(lane.task.request, waiting):
                    lane.interrupt()
        self._announce()

    def _may_be_overtaken(self, channel: str) -> bool:
        """Whether an earlier part of the grid is between two of its jobs, and about to ask for the
        next. A job that started now would only be broken off."""
        return any(
            _urgency(other) < _urgency(channel) for other in self._running if other in BACKGROUND
        )

    def _task_for(self, request: Request) -> Task:
        job = Job(request.answer, request.arguments, request.study)
        done = partial(self._learned, request)
        fail = partial(self._refused, request)
        return Task(_lane_for(request), job, done, fail, request=request)

    def _should_give_way(self, running: Request, waiting: dict[str, Request]) -> bool:
        wanted_by = [channel for channel, need in waiting.items() if need.key == running.key]
        if wanted_by:
            return wanted_by[0] in BACKGROUND and next(iter(waiting)) != wanted_by[0]
        # A dragged slider asks the same thing again and again; each answer is still worth having.
        repeated = any(need.answer is running.answer for need in waiting.values())
        return bool(waiting) and not self._running and not repeated

    def _learned(self, request: Request, result: Any) -> None:
        if not request.study.store.holds(request.key):  # measurements arrive with the store
            request.study.store.keep_recent(request.key, result)
        for channel in [channel for channel, ask in self._asks.items() if ask.request]:
            self._attempt(channel)

    def _refused(self, request: Request, error: BaseException) -> None:
        for channel, ask in list(self._asks.items()):
            waits = (
                ask.request is not None
                and ask.request.key == request.key
                and ask.request.study is request.study
            )
            if waits and not isinstance(error, Cancelled) and channel in self._asks:
                self._asks.pop(channel).fail(error)

    def _announce(self) -> None:
        busy = [lane.progress for lane in self._lanes.values() if lane.progress]
        self.progressed.emit(busy[-1] if busy else None)


def _urgency(channel: str) -> int:
    if channel in BACKGROUND:
        return len(URGENT) + 1 + BACKGROUND.index(channel)
    return URGENT.index(channel) if channel in URGENT else len(URGENT)


def _has_large_model(study: Study | None) -> bool:
    return study is not None and study.network.can(Ability.LOAD_WEIGHTS)


def _lane_for(request: Request) -> str:
    """A transformer lives in one worker, which does all that runs it. The encoder in front of a
    small head serves only typed text, so it has its own: loading it then holds nothing else up."""
    return TEXT if request.reads_text and not _has_large_model(request.study) else ANALYSIS
