"""A variable's shape, beside smds in the Python of `SMDS_PYTHON`."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import foldviz
from benchmarks.calibration.geometry import SHAPES, planted_table
from benchmarks.timing import Row, seconds

_ROWS = 600
_PLANTED = ("line", "arc", "horseshoe", "loop", "double loop", "helix", "simplex")
# Which of its templates count as each kind.
_TEMPLATES = {
    "line": ("EuclideanShape", "LogLinearShape"),
    "curve": ("SemicircularShape",),
    "loop": ("CircularShape", "DiscreteCircularShape"),
    "helix": ("SpiralShape",),
    "clusters": ("ClusterShape",),
}
_PEER = """
import json, sys, time, numpy as np
from smds.pipeline.discovery_pipeline import DEFAULT_SHAPES, discover_manifolds
shapes = [one for one in DEFAULT_SHAPES if type(one).__name__ != "ChainShape"]
answers = []
for path in sys.argv[2:]:
    case, start = np.load(path), time.perf_counter()
    table, _ = discover_manifolds(
        case["x"], case["y"].astype(float), shapes, n_jobs=1, save_results=False,
        create_png_visualization=False,
    )
    answers.append([time.perf_counter() - start, table.iloc[0]["shape"]])
json.dump(answers, open(sys.argv[1], "w"))
"""


def geometry():
    python = os.environ.get("SMDS_PYTHON")
    if not python:
        print("The geometry row needs SMDS_PYTHON.", file=sys.stderr)
        return
    ours, truths = [], []
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for seed, name in enumerate(_PLANTED * 2, 9000):
            table, codes = planted_table(name, seed)
            x = table.layer[:_ROWS].astype(np.float32)
            y = codes[:_ROWS]
            study = foldviz.from_arrays(x, {"v": y})
            ours.append(seconds(lambda study=study: study.geometry("layer", "v").kind))
            truths.append(SHAPES[name].kind)
            paths.append(Path(folder, f"{seed}.npz"))
            np.savez(paths[-1], x=x, y=y)
        answers = Path(folder, "answers.json")
        subprocess.run([python, "-c", _PEER, answers, *paths], check=True, capture_output=True)
        theirs = json.loads(answers.read_text())
    right = sum(said == truth for (_, said), truth in zip(ours, truths, strict=True))
    peer = sum(said in _TEMPLATES[truth] for (_, said), truth in zip(theirs, truths, strict=True))
    yield Row(
        f"A variable's shape in {_ROWS} real rows, median of {len(truths)}, against smds",
        *(np.median([taken for taken, _ in timed]) for timed in (ours, theirs)),
        30,
        remark=f"right kind: foldviz {right}, smds {peer}",
    )
