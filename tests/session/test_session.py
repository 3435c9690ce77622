"""The session by itself, on asyncio's loop and with no window."""

import asyncio
import subprocess
import sys
import time

import psutil
import pytest

import foldviz
from foldviz.core.errors import Cancelled
from foldviz.core.progress import checkpoint
from foldviz.questions.store import recent
from foldviz.session.requests import Requests
from foldviz.session.session import Session, Watch
from tests import tiny
from tests.planting import planted, study_of


@pytest.fixture
def loop():
    loop = asyncio.new_event_loop()
    yield loop
    loop.close()


@pytest.fixture
def session(loop):
    session = Session(Requests(loop))
    yield session
    session.requests.close()


def wait_until(loop, condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        loop.run_until_complete(asyncio.sleep(0.01))


def watched(session, channel, key, compute, **options):
    """The list that gets its answers and its errors."""
    shown = []
    session.watch(Watch(channel, key, compute, shown.append, shown.append, **options))
    return shown


def live_study():
    """Its jobs run in a thread, so they may be defined here."""
    import torch

    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 2))
    return foldviz.from_module(model, torch.randn(50, 3), layers=["0", "1"])


def test_it_imports_no_qt():
    check = "import sys, foldviz.session.session; sys.exit('PySide6' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_worker_measures_what_a_watch_lacks_and_the_study_keeps_it(session, loop):
    study = study_of(*planted("fold", 0, 6, 1500))
    shown = watched(
        session,
        "finding",
        lambda view: view.feature,
        lambda study, view: study.diagnose(view.layer, view.feature).cell.shape.name,
    )
    session.open(study)
    assert not shown, "asking never waits"
    wait_until(loop, lambda: session.requests.is_idle)
    assert shown == ["fold"] and study.store.measurements

    session.update(selection=(1, 2))
    wait_until(loop, lambda: session.requests.is_idle)
    assert shown == ["fold"], "its key has not changed"


def test_a_gesture_is_undone_as_one_step(session):
    session.open(live_study())
    for rows in ((1,), (1, 2), (1, 2, 3)):
        session.update("lasso", selection=rows)
    session.undo()
    assert session.view.selection == ()
    session.redo()
    assert session.view.selection == (1, 2, 3)


def test_what_was_clicked_breaks_off_the_background_work_which_then_goes_on(session, loop):
    events = []

    @recent()
    def whole_table(study):
        events.append("table begins")
        while "click" not in events:
            checkpoint()
            time.sleep(0.01)
        return "table"

    @recent()
    def clicked(study):
        events.append("click")
        return "cell"

    table = watched(session, "audit", lambda view: True, lambda study, _: whole_table(study))
    cell = watched(session, "finding", lambda view: view.selection or None, lambda s, _: clicked(s))
    session.open(live_study())
    wait_until(loop, lambda: events)
    session.update(selection=(1,))
    wait_until(loop, lambda: session.requests.is_idle)
    assert events == ["table begins", "click", "table begins"]
    assert (table, cell) == (["table"], ["cell"])


def test_cancelling_fails_the_watch_and_a_new_study_never_gets_an_old_answer(session, loop):
    begun = []

    @recent()
    def endless(study):
        begun.append(study)
        while study is begun[0]:
            checkpoint()
            time.sleep(0.01)
        return study

    shown = watched(session, "finding", lambda view: True, lambda study, _: endless(study))
    session.open(live_study())
    wait_until(loop, lambda: begun)
    session.requests.cancel()
    wait_until(loop, lambda: session.requests.is_idle)
    assert [type(error) for error in shown] == [Cancelled]

    session.refresh()
    wait_until(loop, lambda: len(begun) == 2)
    session.open(second := live_study())
    wait_until(loop, lambda: session.requests.is_idle)
    assert shown[1:] == [second]


def test_a_slow_model_runs_only_once_asked_and_in_one_worker(session, loop, tmp_path):
    folder = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "model")
    rows = [f"{text} {count},{'dull' in text}" for text in tiny.TEXTS for count in range(40)]
    table = tmp_path / "texts.csv"
    table.write_text("\n".join(["text,dull", *rows]))
    study = foldviz.open(folder, data=table)
    others = set(psutil.Process().children())
    held = []
    swept = watched(
        session,
        "curve",
        lambda view: view.layer,
        lambda study, view: study.steer(view.layer, "dull", to=1).feature,
        held=lambda: held.append(session.view.layer),
    )
    typed = watched(
        session,
        "text",
        lambda view: view.text or None,
        lambda study, view: study.inspect(view.layer, view.text).text,
    )
    session.open(study)
    session.update(selection=())
    wait_until(loop, lambda: session.requests.is_idle)
    assert held and not swept and set(psutil.Process().children()) == others

    session.choose(session.view)
    session.update(text="monday was dull")
    wait_until(loop, lambda: session.requests.is_idle)
    assert (swept, typed) == (["dull"], ["monday was dull"])
    assert len(set(psutil.Process().children()) - others) == 1


def test_the_variables_shapes_go_before_the_rest_of_the_grid(session, loop):
    order = []

    @recent()
    def measure(study, what, layer):
        checkpoint()
        order.append(what)

    for channel in ("audit", "shapes"):
        watched(
            session,
            channel,
            lambda view: True,
            lambda study, _, what=channel: [measure(study, what, layer) for layer in range(3)],
        )
    session.open(live_study())
    wait_until(loop, lambda: session.requests.is_idle)
    assert order == ["shapes"] * 3 + ["audit"] * 3


def test_a_cancel_between_two_jobs_stops_the_second(session, loop):
    begun = []

    @recent()
    def measure(study):
        begun.append(study)

    shown = watched(session, "audit", lambda view: True, lambda study, _: measure(study))
    session.open(live_study())
    session.requests.cancel()  # the ask is still in its thread, and has no job yet
    wait_until(loop, lambda: session.requests.is_idle)
    assert not begun and [type(error) for error in shown] == [Cancelled]
