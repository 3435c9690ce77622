"""The script behind `make run`, on machines that have only the programs that a test gives them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WANTED = (ROOT / ".python-version").read_text().strip()
FAKE_PYTHON = """#!/bin/sh
[ "$1" = -c ] && echo {version} && exit
[ "$3" = .venv ] || exit 1
mkdir -p .venv/bin && cp "$0" .venv/bin/python && cp "$0" .venv/bin/pip
"""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def machine(tmp_path):
    program(tmp_path / "bin/python3", FAKE_PYTHON.format(version="3.99"))
    program(tmp_path / ".venv/bin/python", FAKE_PYTHON.format(version="3.11"))
    (tmp_path / ".venv/leftover").touch()
    for name in ("cat", "cp", "mkdir", "mktemp", "rm", "sh"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    shutil.copy(ROOT / ".python-version", tmp_path)
    return tmp_path


def prepare(machine):
    command = ["sh", ROOT / "packaging/environment.sh"]
    path = {"PATH": str(machine / "bin")}
    return subprocess.run(command, cwd=machine, env=path, capture_output=True, text=True)


@pytest.mark.parametrize("finder", [None, "pyenv", "uv"])
def test_another_pythons_environment_is_replaced_once(machine, finder):
    python = machine / ("managed/bin/python" if finder else f"bin/python{WANTED}")
    program(python, FAKE_PYTHON.format(version=WANTED))
    if finder:
        answer = python if finder == "uv" else machine / "managed"
        program(machine / "bin" / finder, f"#!/bin/sh\necho {answer}")
    assert prepare(machine).returncode == 0
    assert WANTED in (machine / ".venv/bin/python").read_text()
    assert not (machine / ".venv/leftover").exists()
    (machine / ".venv/installed").touch()
    assert prepare(machine).returncode == 0
    assert (machine / ".venv/installed").exists()


def test_without_that_python_it_says_how_to_get_it_and_removes_nothing(machine):
    ended = prepare(machine)
    assert ended.returncode == 1
    assert f"uv python install {WANTED}" in ended.stderr
    assert (machine / ".venv/leftover").exists()


def test_the_pins_hold_no_addresses_and_the_manual_names_the_python():
    for name in ("constraints.txt", "benchmarks/peers.txt"):
        assert "://" not in (ROOT / name).read_text()
    pages = " ".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")))
    assert set(re.findall(r"uv tool install (\S+ \S+)", pages)) == {f"--python {WANTED}"}
