"""The live view in a real JupyterLab, driven by Chromium."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat

from benchmarks.browser import chromium
from benchmarks.timing import Row

CLOUD = """
import numpy as np, foldviz
rng = np.random.default_rng(0)
layer = rng.standard_normal((20_000, 16)).astype("f")
cloud = foldviz.show(foldviz.from_arrays({"layer": layer}, {"side": layer[:, 0] > 0}), inline=True)
"""
MONTHS = """
import foldviz
options = dict(data="example:month-spans", layers="block3")
months = foldviz.show(foldviz.open("hf:openai-community/gpt2", **options), inline=True)
"""
# Milliseconds for each frame, from the browser's own clock, while the view turns.
TURNING = """async (root) => {
  const times = [];
  for (let frame = 0, last = performance.now(); frame < 90; frame++) {
    root.viewer.move((lens) => lens.turn(4, 0));
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - last);
    last = performance.now();
  }
  return times.slice(10);
}"""
# From each move of the slider until the new answer is on the page.
DRAGGING = """async (root) => {
  const { answers } = root.viewer, times = [];
  for (let stop = 1; stop < answers.stops.length; stop++) {
    const start = performance.now();
    answers.pick(stop);
    while (!answers.heading.textContent.includes(`→ ${answers.stops[stop]}.`)) {
      await new Promise(requestAnimationFrame);
    }
    times.push(performance.now() - start);
  }
  return times;
}"""


@contextmanager
def jupyterlab(*cells):
    """A page on which a notebook of these cells is open, with its kernel ready."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder:
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
        nbformat.write(notebook, Path(folder, "live.ipynb"))
        options = [
            f"--port={port}",
            "--ip=127.0.0.1",
            "--no-browser",
            "--allow-root",
            f"--IdentityProvider.token={token}",
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        private = os.environ | {"JUPYTER_CONFIG_DIR": folder, "JUPYTER_RUNTIME_DIR": folder}
        command = [sys.executable, "-m", "jupyterlab", *options]
        server = subprocess.Popen(command, cwd=folder, env=private, stderr=subprocess.DEVNULL)
        try:
            while not list(Path(folder).glob("jpserver-*.json")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            with chromium() as browser:
                page = browser.new_page(viewport={"width": 1280, "height": 900})
                page.set_default_timeout(180_000)
                page.goto(f"http://127.0.0.1:{port}/lab/tree/live.ipynb?token={token}")
                page.get_by_text("| Idle").wait_for()
                yield page
        finally:
            server.terminate()
            server.wait()


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.keyboard.press("Control+Enter")


def live_view(page):
    root = page.locator(".foldviz-viewer").last
    root.locator(".row", has_text="Drag to turn").wait_for()
    root.scroll_into_view_if_needed()
    return root


def notebook():
    with jupyterlab(CLOUD) as page:
        run_cell(page, 0)
        root = live_view(page)
        time.sleep(2)
        times = root.evaluate(TURNING)
    mean = sum(times) / len(times)
    said = f"{1000 / mean:.0f} frames a second; the slowest took {max(times):.0f} ms"
    yield Row(
        "The live view turning 20,000 points, against 30 a second", mean, 1000 / 30, 1, "ms", said
    )
    with jupyterlab(MONTHS) as page:
        run_cell(page, 0)
        root = live_view(page)
        page.get_by_label("Sentence").fill("We stayed through March and into")
        root.get_by_text("month is March").wait_for()
        time.sleep(4)
        times = sorted(root.evaluate(DRAGGING))
    said = f"the slowest of {len(times)}; the median is {times[len(times) // 2]:.0f} ms"
    yield Row("Its τ on a GPT-2 sentence, against 150 ms", times[-1], 150, 1, "ms", said)
