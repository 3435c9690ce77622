"""The entry point. Results go to standard output, and progress and errors to standard error."""

import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from foldviz.core.errors import InputError


def program() -> int:
    """`main`, as a process of its own. Libraries' warnings are meant for developers, who get them
    by setting PYTHONWARNINGS. What a user should know is said in foldviz's own notes."""
    if sys.warnoptions in ([], ["ignore"]):
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        os.environ["PYTHONWARNINGS"] = "ignore"  # for the processes that --jobs starts
    return main()


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    try:
        with _stopping_at_once():
            from foldviz.session.worker import WORKER_FLAG, serve

            if words == [WORKER_FLAG]:
                serve()
            for stream in (sys.stdout, sys.stderr):
                if isinstance(stream, io.TextIOWrapper):
                    stream.reconfigure(errors="backslashreplace")
            from foldviz.ui.cli.options import options_from
            from foldviz.ui.cli.parser import parse

            arguments = parse(words)
            if arguments.command is None:
                from foldviz.ui.qt.launch import launch

                launch(options_from(arguments), block=True, may_run_models=False)
                return 0
            from foldviz.core.parallel import spread_over
            from foldviz.ui.cli.output import showing_progress

            run = arguments.command.load()
        with (
            showing_progress(),
            spread_over(getattr(arguments, "jobs", 1), getattr(arguments, "scheduler", None)),
        ):
            answer = run(arguments)
        answer.print(getattr(arguments, "json", False))
        return answer.status
    except InputError as error:
        print(f"foldviz: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130  # 128 + SIGINT, as a shell reports it
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


@contextmanager
def _stopping_at_once() -> Iterator[None]:
    """Within this, Ctrl-C simply ends the process. There is nothing to tidy yet, and a library
    that is interrupted while it loads prints a traceback of its own."""
    handler = signal.getsignal(signal.SIGINT)
    may_replace = handler is signal.default_int_handler and (
        threading.current_thread() is threading.main_thread()
    )
    if may_replace:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        if may_replace:
            signal.signal(signal.SIGINT, handler)
