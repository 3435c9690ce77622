import signal
import subprocess
import sys

import pytest

from foldviz.core.errors import InputError
from foldviz.ui.cli.parser import COMMANDS, parse

INTERRUPTED_IMPORT = """
import signal, sys

class Interrupting:
    def find_spec(self, name, *_):
        if name == sys.argv[1]:
            signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupting())
from foldviz.ui.cli.main import main
sys.exit(main(["audit", "fold"]))
"""


@pytest.mark.parametrize(
    "module", ["threadpoolctl", "numpy", "datetime", "foldviz.study", "joblib"]
)
def test_ctrl_c_while_a_library_loads_prints_nothing(module):
    ended = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT, module], capture_output=True)
    assert ended.returncode in (130, -signal.SIGINT) and not ended.stderr


NOISY_LIBRARY = """
import logging, sys, warnings
from foldviz.ui.cli import main

def noisy():
    warnings.warn("going away", FutureWarning)
    logging.getLogger("library").warning("mind this")

main.main = noisy
main.program()
"""


@pytest.mark.parametrize(("flags", "lines"), [([], 0), (["-Wdefault"], 2)])
def test_library_warnings_show_only_when_asked_for(flags, lines):
    ended = subprocess.run([sys.executable, *flags, "-c", NOISY_LIBRARY], capture_output=True)
    assert sum(said in ended.stderr for said in (b"going away", b"mind this")) == lines


def test_a_negative_price_is_a_step_and_no_option():
    assert parse(["steer", "fold", "--layer=a", "--feature=b", "--by", "-$2"]).by == "-$2"


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.name)
def test_every_listed_command_has_help_and_a_function(command, capsys):
    with pytest.raises(SystemExit):
        parse([command.name, "--help"])
    said = capsys.readouterr().out
    assert f"foldviz {command.name}" in said and command.summary in said
    assert callable(command.load())


@pytest.mark.parametrize(
    ("line", "source"),
    [("", "fold"), ("ring", "ring"), ("link", "link"), ("link --seed 1", "link")],
)
def test_a_source_alone_opens_the_window(line, source):
    parsed = parse(line.split())
    assert (parsed.command, parsed.source) == (None, source)


@pytest.mark.parametrize(
    ("line", "program"), [("audit fold", "foldviz audit"), ("fold", "foldviz")]
)
def test_an_unknown_option_points_to_the_help_that_lists_the_options(line, program):
    with pytest.raises(InputError) as refusal:
        parse([*line.split(), "--nothing"])
    assert str(refusal.value) == f"unrecognized arguments: --nothing. See {program} --help."
