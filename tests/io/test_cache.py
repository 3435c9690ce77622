import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foldviz import InputError
from foldviz.core.errors import Cancelled
from foldviz.io.cache import capture
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry

LAYER = np.arange(4000, dtype=np.float32).reshape(100, 40)
BATCHES = np.split(np.random.default_rng(0).permutation(100), 10)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FOLDVIZ_CACHE", str(tmp_path))


def fill(key="a", stop_at=None):
    calls = []

    def run(rows):
        if len(calls) == stop_at:
            raise Cancelled
        calls.append(rows)
        return {"layer": LAYER[rows]}

    entry = Entry.for_key(key).fill(lambda: Plan(BATCHES, run, {}, ""))
    assert np.array_equal(entry.layer("layer"), LAYER)
    return len(calls)


def test_capture_resumes_after_a_cancel_and_is_never_repeated():
    with pytest.raises(Cancelled):
        fill(stop_at=4)
    assert (fill(), fill()) == (6, 0)


def test_a_truncated_entry_is_captured_again():
    fill()
    (Entry.for_key("a").folder / "0.npy").write_bytes(b"cut")
    assert fill() == 10


def test_a_full_disk_gives_a_message_and_loses_nothing(monkeypatch):
    write, writes = capture._write_rows, []

    def failing(*arguments):
        writes.append(1)
        if len(writes) == 4:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(*arguments)

    monkeypatch.setattr(capture, "_write_rows", failing)
    with pytest.raises(InputError, match="No space left"):
        fill()
    assert fill() == 7


def test_the_cap_evicts_the_oldest_and_refuses_what_cannot_fit(monkeypatch):
    monkeypatch.setenv("FOLDVIZ_CACHE_GB", "0.00004")
    assert [fill(key) for key in "abcca"] == [10, 10, 10, 0, 10]
    monkeypatch.setenv("FOLDVIZ_CACHE_GB", "0.00001")
    with pytest.raises(InputError, match="cap"):
        fill("d")


def test_two_processes_capture_once_between_them():
    script = "from tests.io.test_cache import fill; print(fill())"
    both = [
        subprocess.Popen(
            [sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
        )
        for _ in range(2)
    ]
    assert sorted(int(process.communicate()[0]) for process in both) == [0, 10]
