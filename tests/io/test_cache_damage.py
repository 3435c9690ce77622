"""A cache that is damaged, read-only, or trimmed while it is in use."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from foldviz import InputError
from foldviz.core.errors import Cancelled
from foldviz.io.arrays.stored import loaded
from foldviz.io.cache import capture
from foldviz.io.cache import entry as cache
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry
from foldviz.io.cache.space import trim_cache
from tests.io.test_cache import BATCHES, LAYER, own_cache  # noqa: F401


def filled(key="a", stop_at=None, batches=BATCHES):
    """The entry, checked, and how many batches were run for it."""
    calls, layers = [], {"first": LAYER + ord(key), "second": -LAYER}

    def run(rows):
        if len(calls) == stop_at:
            raise Cancelled
        calls.append(rows)
        return {name: layer[rows] for name, layer in layers.items()}

    entry = Entry.for_key(key).fill(lambda: Plan(batches, run, {"pooling": "mean"}, ""))
    assert all(np.array_equal(entry.layer(name), layer) for name, layer in layers.items())
    assert entry.facts() == {"pooling": "mean"}
    return entry, len(calls)


def rewrite(path, change):
    """As a failing disk would: the file's time does not show it."""
    status = path.stat()
    path.write_bytes(change(path.read_bytes()))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def flip_a_bit(content):
    at = 128 + BATCHES[0][0] * LAYER[0].nbytes
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def swap_layers(folder):
    for old, new in (("0.npy", "spare"), ("1.npy", "0.npy"), ("spare", "1.npy")):
        (folder / old).rename(folder / new)


def swap_entries(folder):
    shutil.rmtree(folder)
    shutil.copytree(filled("b")[0].folder, folder)


def editing(name, change):
    return lambda folder: rewrite(folder / name, change)


DAMAGE = {
    "one bit": editing("1.npy", flip_a_bit),
    "header": editing("0.npy", lambda old: old.replace(b"(100, 40)", b"(40, 100)")),
    "cut layer": editing("0.npy", lambda old: old[:-4]),
    "lost layer": lambda folder: (folder / "1.npy").unlink(),
    "cut index": editing("index.json", lambda old: old[:20]),
    "binary index": editing("index.json", lambda old: b"\xff\xfe\x00" + old),
    "list for an index": editing("index.json", lambda _: b"[]"),
    "changed fact": editing("index.json", lambda old: old.replace(b"mean", b"last")),
    "changed count": editing(
        "index.json", lambda old: json.dumps(json.loads(old) | {"done": 7}).encode()
    ),
    "swapped layers": swap_layers,
    "swapped entries": swap_entries,
}


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_means_captured_again(damage, finished):
    if finished:
        filled()
    else:
        with pytest.raises(Cancelled):
            filled(stop_at=4)
    DAMAGE[damage](Entry.for_key("a").folder)
    assert [filled()[1] for _ in range(2)] == [10, 0]


def test_a_capture_does_not_resume_on_other_batches():
    with pytest.raises(Cancelled):
        filled(stop_at=4)
    assert filled(batches=BATCHES[::-1])[1] == 10


@pytest.mark.parametrize("harm", [shutil.rmtree, swap_layers])
def test_harm_to_an_open_entry_gives_a_message(harm):
    entry, _ = filled()
    os.utime(entry.folder / "1.npy", (0, 0))
    assert np.array_equal(entry.layer("second"), -LAYER)
    harm(entry.folder)
    with pytest.raises(InputError, match="Open the model again"):
        entry.layer("first")


def test_a_read_only_cache_is_used_if_whole(monkeypatch):
    def denied(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    filled()
    for owner, name in ((cache, "try_lock"), (os, "utime"), (capture, "remove_entry")):
        monkeypatch.setattr(owner, name, denied)
    assert filled()[1] == 0
    with pytest.raises(InputError, match="Read-only file system.*FOLDVIZ_CACHE"):
        Entry.for_key("b").fill(lambda: pytest.fail("a model was loaded for nothing"))


def test_an_open_entry_outlasts_clearing_and_its_own_second_entry(monkeypatch, run):
    monkeypatch.setenv("FOLDVIZ_CACHE_GB", "0.00004")  # room for one
    layer = filled("a")[0].stored("second")
    filled("b")
    assert "in use" in run("cache", "--clear")[1]
    assert np.array_equal(loaded(layer), -LAYER) and not Entry.for_key("b").folder.exists()
    del layer
    assert run("cache", "--clear", "--json")[1]["bytes"] == 0


def test_a_copy_in_another_process_keeps_the_entry_until_that_is_killed():
    script = "import pickle, sys; e = pickle.load(sys.stdin.buffer); print(flush=True); input()"
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as worker:
        pickle.dump(filled()[0], worker.stdin)
        worker.stdin.flush()
        worker.stdout.readline()
        trim_cache(0)
        assert filled()[1] == 0
        worker.kill()
    trim_cache(0)
    assert not [*Entry.for_key("a").folder.parent.glob("*.user")] and filled()[1] == 10


def test_a_removal_that_fails_half_way_as_on_windows(monkeypatch):
    mapped, unlink = filled()[0].layer("second"), os.unlink

    def unlink_unless_mapped(path, **where):
        if Path(path).name == "1.npy":
            raise PermissionError(errno.EACCES, "The file is in use by another process")
        unlink(path, **where)

    monkeypatch.setattr(os, "unlink", unlink_unless_mapped)
    trim_cache(0)
    assert os.listdir(Entry.for_key("a").folder) == ["1.npy"]
    assert [filled()[1] for _ in range(2)] == [10, 0] and np.array_equal(mapped, -LAYER)


@pytest.mark.parametrize("setting", ["20GB", "-1", "nan", "inf", "1e308", "2,5"])
def test_a_bad_cap_gives_a_message(monkeypatch, run, setting):
    filled()
    monkeypatch.setenv("FOLDVIZ_CACHE_GB", setting)
    status, _, message = run("cache", "--clear")
    assert status == 2 and f"FOLDVIZ_CACHE_GB is '{setting}'" in message
    assert Entry.for_key("a").folder.exists()
    with pytest.raises(InputError, match="FOLDVIZ_CACHE_GB"):
        filled("b")
