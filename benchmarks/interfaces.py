"""Every feature through Python, the command line and the window, on a small and a large model."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet
import torch
from threadpoolctl import threadpool_limits

import foldviz
from benchmarks.timing import seconds
from benchmarks.window import StallWatch, opened
from foldviz.core.intervention import BY
from foldviz.figures.report import write_report
from foldviz.figures.tables import export_rows
from foldviz.options import Options
from foldviz.scene.opening import view_of
from foldviz.session.runners import Job
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.view import GEOMETRY, TSNE, Axes

SIZES = {"1,000 rows × 32": (1000, 32), "100,000 rows × 256": (100_000, 256)}
CELL = ("input", "folded")
AT_CELL = "--layer input --feature folded"


def write_model(folder, count, width):
    """A head trained on vectors with a plain, a faint and a folded feature, and hours on a loop."""
    rng = np.random.default_rng(count)
    labels = rng.integers(2, size=(count, 3))
    x = rng.standard_normal((count, width), np.float32)
    x[:, :3] += labels * [5, 1, 5]
    x[:, 2] *= rng.choice([-1, 1], count)
    hour = rng.integers(24, size=count)
    x[:, 3:5] += 4 * np.column_stack([np.cos(hour * np.pi / 12), np.sin(hour * np.pi / 12)])
    x = x @ np.linalg.qr(rng.standard_normal((width, width), np.float32))[0]
    torch.manual_seed(0)
    hidden = [layer for _ in range(2) for layer in (torch.nn.Linear(width, width), torch.nn.ReLU())]
    model = torch.nn.Sequential(*hidden, torch.nn.Linear(width, 3))
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3, weight_decay=1)
    for rows in rng.integers(count, size=(400, 256)):
        optimiser.zero_grad()
        logits, wanted = model(torch.tensor(x[rows])), torch.tensor(labels[rows]).float()
        torch.nn.functional.binary_cross_entropy_with_logits(logits, wanted).backward()
        optimiser.step()
    torch.save(model.state_dict(), folder / "head.pt")
    columns = dict(zip(("plain", "faint", "folded"), labels.T, strict=True))
    vectors = pyarrow.FixedSizeListArray.from_arrays(x.ravel(), width)
    pyarrow.parquet.write_table(
        pyarrow.table(columns | {"hour": hour, "vector": vectors}), folder / "rows.parquet"
    )


def in_python():
    def source():
        return foldviz.open("head.pt", data="rows.parquet", activation="relu")

    def figure(name, **changes):
        return lambda: foldviz.figure(study, name, view=replace(view_of(study, *CELL), **changes))

    taken, study = seconds(source)
    steps = {
        "open and audit": study.audit,
        "patch": lambda: (study.patch(*CELL), study.use(*CELL)),
        "evidence": lambda: (study.evidence(*CELL), study.complexity(*CELL)),
        "link": lambda: study.link(*CELL),
        "geometry": lambda: study.geometry("input", "hour"),
        "steer": lambda: study.steer("input", "hour", by=3),
        "inspect": lambda: study.inspect("input", [5]),
        "t-SNE": figure("tsne.png", axes=Axes(TSNE)),
        "PNG": figure("view.png"),
        "SVG": figure("view.svg"),
        "GIF": figure("view.gif"),
        "report": lambda: foldviz.report(study, "report.html"),
        "export all rows": lambda: foldviz.export_rows(study, range(len(study.rows)), "all.csv"),
        "save": lambda: foldviz.save(study, "study.foldviz"),
        "reopen": lambda: foldviz.open("study.foldviz").audit(),
    }
    times = {name: seconds(step)[0] for name, step in steps.items()}
    return times | {"open and audit": taken + times["open and audit"]}


def on_the_command_line():
    source = "head.pt --data rows.parquet --activation relu"
    commands = {
        "open and audit": f"audit {source}",
        "patch": f"patch {source} {AT_CELL}",
        "evidence": f"audit {source} {AT_CELL}",
        "link": f"link {source} {AT_CELL}",
        "geometry": f"geometry {source} --layer input --feature hour",
        "steer": f"steer {source} --layer input --feature hour --by 3",
        "inspect": f"inspect {source} --layer input --rows 5",
        "t-SNE": f"figure {source} {AT_CELL} --axes tsne -o tsne.png",
        **{
            kind: f"figure {source} {AT_CELL} -o view.{kind.lower()}"
            for kind in ("PNG", "SVG", "GIF")
        },
        "report": f"report {source} -o report.html",
        "export all rows": f"rows {source} -o all.csv",
        "save": f"save {source} -o study.foldviz",
        "reopen": "audit study.foldviz",
    }

    def run(command):
        subprocess.run(
            [sys.executable, "-m", "foldviz", *command.split()],
            check=True,
            stdout=subprocess.DEVNULL,
        )

    return {name: seconds(lambda one=one: run(one))[0] for name, one in commands.items()}


def in_the_window():
    """Seconds and the longest stall in milliseconds. The patch comes with the cell's view."""
    window = opened("plain")
    session, files, watch = window.session, window.files, StallWatch(window)
    session.failed.connect(lambda message: sys.exit(message))

    def export(name):
        return lambda: ExportDialog(session, files, window, "view").export_to(Path(name))

    def write(function, *arguments):
        return lambda: files.write(Job(function, arguments, session.study), arguments[-1])

    def open_and_stay(options):
        session.opened.connect(lambda: setattr(session, "untouched", False))
        files.open(options)

    steps = {
        "open and audit": lambda: open_and_stay(
            Options("head.pt", "rows.parquet", activation="relu")
        ),
        "patch": lambda: session.go_to_cell(*CELL),
        "evidence": lambda: window.show_chart("ladder"),
        "link": lambda: window.show_chart("link"),
        "geometry": lambda: (
            window.show_chart(None),
            session.update(axes=Axes(GEOMETRY, ("hour",))),
        ),
        "steer": lambda: session.set_patch(kind=BY, setting=(3.0,)),
        "inspect": lambda: session.update(selection=(5,)),
        "t-SNE": lambda: (window.show_chart(None), session.update(axes=Axes(TSNE))),
        "PNG": lambda: (session.go_to_cell(*CELL), export("view.png")()),
        "SVG": export("view.svg"),
        "GIF": export("view.gif"),
        "report": write(write_report, Path("report.html")),
        "export all rows": lambda: write(
            export_rows, range(len(session.study.rows)), Path("all.csv")
        )(),
        "save": lambda: files.save_to(Path("study.foldviz")),
        "reopen": lambda: files.open(Options("study.foldviz")),
    }
    measured = {name: watch.measure(step) for name, step in steps.items()}
    window.close()
    return measured


def interfaces():
    """Each interface starts with an empty cache, and then keeps what its earlier steps found."""
    for size, shape in SIZES.items():
        folder, measured = Path(os.environ["FOLDVIZ_CACHE"]), []
        os.chdir(folder)
        write_model(folder, *shape)
        for interface in (in_python, on_the_command_line, in_the_window):
            os.environ["FOLDVIZ_CACHE"] = tempfile.mkdtemp(dir=folder)
            with threadpool_limits():  # which undoes the window's own limit afterwards
                measured.append(interface())
        yield f"\n| {size} | Python | Command line | Window | Its longest stall |\n{'| --- ' * 5}|"
        python, command, window = measured
        for name, (taken, stall) in window.items():
            times = " | ".join(f"{one:.2f} s" for one in (python[name], command[name], taken))
            yield f"| {name} | {times} | {stall:.0f} ms |"
