"""The entry point. Results go to standard output, and progress and errors to standard error."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from foldviz.errors import InputError
from foldviz.jobs.worker import WORKER_FLAG, serve


def main(words: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if words is None else words)
    if words == [WORKER_FLAG]:
        serve()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    from foldviz.cli.options import options_from
    from foldviz.cli.parser import COMMANDS, parse

    try:
        arguments = parse(words)
        if arguments.command is None:
            from foldviz.app.launch import launch

            launch(options_from(arguments), block=True)
            return 0
        from foldviz.cli.output import showing_progress
        from foldviz.parallel import spread_over

        run = getattr(
            import_module(f"foldviz.cli.{COMMANDS[arguments.command][0]}"), arguments.command
        )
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
        return 130
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
