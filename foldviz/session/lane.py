"""One worker, the thread that waits on it, and the jobs queued for it."""

import traceback
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from psygnal import Signal

from foldviz.core.errors import Cancelled, InputError
from foldviz.core.progress import Progress
from foldviz.questions.base_study import can_be_sent
from foldviz.questions.store import Pending, Request
from foldviz.session.loop import Mailbox
from foldviz.session.runners import Job, ProcessRunner, ThreadRunner

_GRACE_SECONDS = 0.6  # for a job to reach its next checkpoint, before its worker is killed
type Handler = Callable[[Any], None]


@dataclass(frozen=True)
class Task:
    """`watch` is given partial results. `request` is the question that the job answers, if any.
    `purpose` is the lane that it was started on, though it may run on the one with the model."""

    purpose: str
    job: Job
    done: Handler
    fail: Handler
    watch: Handler | None = None
    request: Request | None = None


class Lane:
    progressed = Signal()
    freed = Signal()

    def __init__(
        self, mailbox: Mailbox, process: ProcessRunner | None = None, in_process: bool = False
    ) -> None:
        self._in_process = in_process
        self.queue: list[Task] = []
        self.task: Task | None = None
        self.progress: Progress | None = None
        self._process = process or ProcessRunner()
        self._waiter = ThreadPoolExecutor(1)
        self._runner: ProcessRunner | ThreadRunner = self._process
        self._mailbox = mailbox

    def run(self, task: Task) -> None:
        portable = task.job.study is None or can_be_sent(task.job.study)
        self._runner = self._process if portable and not self._in_process else ThreadRunner()
        self.task = task
        self.progress = Progress("Working")
        if not self._mailbox.is_closed:
            self._waiter.submit(self._wait, task, self._runner)

    def interrupt(self) -> None:
        """Ask the running job to stop at its next checkpoint."""
        if self.task is not None:
            self._runner.cancel()

    def cancel(self, purposes: Collection[str]) -> None:
        """Stop such jobs, queued or running. A worker that does not stop in time is killed."""
        dropped = [task for task in self.queue if task.purpose in purposes]
        self.queue = [task for task in self.queue if task.purpose not in purposes]
        for task in dropped:
            task.fail(Cancelled())
        if self.task is not None and self.task.purpose in purposes:
            self.interrupt()
            self._mailbox.post_later(_GRACE_SECONDS, self._insist, self.task)

    def close(self) -> None:
        self._runner.kill()
        self._process.kill()
        self._waiter.shutdown(cancel_futures=True)
        self._process.kill()  # one may have started in the meantime

    def _insist(self, task: Task) -> None:
        if self.task is task:
            self._runner.kill()

    def _wait(self, task: Task, runner: ProcessRunner | ThreadRunner) -> None:
        try:
            result = runner.run(
                task.job, lambda step: self._mailbox.post(self._advance, task, step)
            )
            self._mailbox.post(self._finish, task.done, result)
        except (Cancelled, Exception) as error:
            self._mailbox.post(self._finish, task.fail, logged(error))

    def _advance(self, task: Task, progress: Progress) -> None:
        self.progress = progress
        if task.watch is not None and progress.partial is not None:
            task.watch(progress.partial)
        self.progressed.emit()

    def _finish(self, handler: Handler, outcome: Any) -> None:
        self.task = self.progress = None
        handler(outcome)
        self.freed.emit()


def logged(error: BaseException) -> BaseException:
    if not isinstance(error, Pending | Cancelled | InputError):
        traceback.print_exception(error)
    return error.with_traceback(None)
