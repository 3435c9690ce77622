"""Two ways to run a job. `run` blocks, so the window calls it from a thread."""

import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from foldviz.core.errors import Cancelled, InputError
from foldviz.core.progress import Progress, listening
from foldviz.session.worker import CANCEL, WORKER_FLAG


@dataclass(frozen=True)
class Job:
    """`function(study, *arguments)`, or without the study if it is None. If it
    `may_run_the_model`, it runs in the worker that has the model, and no second copy is loaded."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...] = ()
    study: Any = None
    may_run_the_model: bool = True


class ThreadRunner:
    """For a study that cannot leave this process, such as a live module's."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()

    def run(self, job: Job, report: Callable[[Progress], None]) -> Any:
        def listen(progress: Progress | None) -> None:
            if self._cancelled.is_set():
                raise Cancelled
            if progress:
                report(progress)

        self._cancelled.clear()
        with listening(listen):
            return job.function(*([] if job.study is None else [job.study]), *job.arguments)

    def cancel(self) -> None:
        self._cancelled.set()

    kill = cancel


class ProcessRunner:
    """One worker, which keeps its latest study and any loaded model between jobs."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._study: Callable[[], Any] = lambda: None
        self._shared: set[str] = set()
        self._sending = threading.Lock()

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "foldviz"]
            self._process = subprocess.Popen(
                [sys.executable, *module, WORKER_FLAG],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                start_new_session=True,  # Ctrl-C in the terminal is for the window alone
            )
            self._study = lambda: None
        return self._process

    def run(self, job: Job, report: Callable[[Progress], None]) -> Any:
        process = self.start()
        study = job.study
        results = {}
        assert process.stdin is not None and process.stdout is not None
        fresh = None if study is self._study() else study
        if fresh is not None:
            self._study = weakref.ref(study)
            self._shared = set(study.store.measurements)
        elif study is not None:
            results = study.store.beyond(self._shared)
        # Arrays go apart, straight into the pipe: copying a large one would stall the window.
        arrays: list[pickle.PickleBuffer] = []
        parts = job.function, job.arguments, study is not None, fresh, results
        question = pickle.dumps(parts, pickle.HIGHEST_PROTOCOL, buffer_callback=arrays.append)
        try:
            with self._sending:
                pickle.dump((question, arrays), process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
            while isinstance(answer := pickle.load(process.stdout), Progress):
                report(answer)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            if self._process is not process:
                raise Cancelled from error
            self.kill()
            raise InputError("The worker process stopped, perhaps for lack of memory.") from error
        outcome, learned = answer
        if study is not None:
            study.store.measurements |= learned
            self._shared |= {*results, *learned}
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def cancel(self) -> None:
        """Ask the job to stop at its next checkpoint."""
        process = self._process
        if (
            process is not None
            and process.stdin is not None
            and self._sending.acquire(blocking=False)
        ):
            with suppress(OSError, ValueError):
                pickle.dump(CANCEL, process.stdin)
                process.stdin.flush()
            self._sending.release()

    def kill(self) -> None:
        process = self._process
        self._process = None
        if process is not None:
            process.kill()
            threading.Thread(target=_reap, args=(process,), daemon=True).start()


def _reap(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        pass
