"""The worker process. It reads pickled jobs from its parent on standard input, and answers there.

It is a plain subprocess because `multiprocessing` would run the user's script a second time.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import Any

from threadpoolctl import threadpool_limits

from foldviz.core.errors import Cancelled, InputError
from foldviz.core.progress import Progress, listening

WORKER_FLAG = "--worker"
CANCEL = "cancel"
_SECONDS_BETWEEN_REPORTS = 0.05  # more often would cost time and show nothing new


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    questions = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    jobs: queue.Queue[tuple[bytes, list[Any]]] = queue.Queue()
    cancelled = threading.Event()
    reported = 0.0

    def receive() -> None:
        try:
            while True:
                message = pickle.load(questions)
                if message == CANCEL:
                    cancelled.set()
                else:
                    cancelled.clear()
                    jobs.put(message)
        finally:
            os._exit(0)  # the window has gone

    def send(message: Any) -> None:
        try:
            answers.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
            answers.flush()
        except OSError:
            os._exit(0)

    def listen(progress: Progress | None) -> None:
        nonlocal reported
        if cancelled.is_set():
            raise Cancelled
        if progress and (
            progress.partial is not None
            or not progress.done
            or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS
        ):
            reported = time.monotonic()
            send(progress)

    threading.Thread(target=receive, daemon=True).start()
    import foldviz.sources  # noqa: F401  Loaded now, while the window is still starting.

    # BLAS threads spin while they wait, and crawl if one must share its core with the window.
    threadpool_limits(max(1, (os.cpu_count() or 1) - 1), "blas")
    study = None
    while True:
        known: set[str] = set()
        try:
            question, arrays = jobs.get()
            function, arguments, uses_study, fresh, results = pickle.loads(question, buffers=arrays)
            study = fresh or study
            if uses_study and study is not None:
                study.store.measurements |= results
                known = set(study.store.measurements)
                arguments = (study, *arguments)
            with listening(listen):
                outcome = function(*arguments)
        except (InputError, Cancelled) as error:
            outcome = error
        except Exception as error:
            traceback.print_exc(file=sys.stderr)
            outcome = RuntimeError(f"{type(error).__name__}: {error}")
        send((outcome, study.store.beyond(known) if study is not None and uses_study else {}))
