import os
import subprocess
import sys

import pytest

from foldviz.core.locations import replacing

WRITER = """
import sys
from pathlib import Path
from foldviz.core.locations import replacing

with replacing(Path(sys.argv[1])) as scratch:
    scratch.write_text("theirs")
    print(flush=True)
    sys.stdin.read()
"""


@pytest.mark.parametrize("killed", [True, False])
def test_the_next_write_tidies_after_a_kill_but_not_after_the_living(tmp_path, killed):
    (tmp_path / "a.csv").write_text("old")
    command = [sys.executable, "-c", WRITER, tmp_path / "a.csv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if killed:
            writer.kill()
            writer.wait()
        assert len(os.listdir(tmp_path)) == 2
        with replacing(tmp_path / "b.csv") as scratch:
            scratch.write_text("ours")
    assert sorted(os.listdir(tmp_path)) == ["a.csv", "b.csv"]
    assert (tmp_path / "a.csv").read_text() == ("old" if killed else "theirs")
