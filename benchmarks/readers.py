"""Opening a file, beside the library call that only reads it."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import torch
from PySide6.QtTest import QTest
from safetensors.numpy import load_file, save_file

import foldviz
from benchmarks.timing import seconds
from benchmarks.window import opened
from foldviz.options import Options

SIZES = {"1,000 rows × 32": (1000, 32), "50,000 rows × 256": (50_000, 256)}
MOST_IN_A_WORKBOOK = 1_000_000


def write_files(folder, count, width):
    """The same layer and labels in every form, with the plain reader of each."""
    rng = np.random.default_rng(count)
    label = rng.integers(2, size=count)
    x = rng.standard_normal((count, width), np.float32) + 4 * label[:, None].astype(np.float32)
    arrays = {"layer": x, "label": label}
    units = pd.DataFrame(x).add_prefix("u").assign(label=label)
    vectors = pd.DataFrame({"layer": list(x), "label": label})
    np.savez(folder / "rows.npz", **arrays)
    save_file(arrays, folder / "rows.safetensors")
    torch.save({name: torch.tensor(one) for name, one in arrays.items()}, folder / "rows.pt")
    with h5py.File(folder / "rows.h5", "w") as file:
        file.update(arrays)
    units.to_csv(folder / "rows.csv", index=False)
    units.to_csv(folder / "excel.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    vectors.to_json(folder / "rows.jsonl", orient="records", lines=True)
    vectors.to_parquet(folder / "rows.parquet")
    readers = {
        "rows.npz": lambda path: dict(np.load(path)),
        "rows.safetensors": load_file,
        "rows.pt": torch.load,
        "rows.h5": lambda path: h5py.File(path)["layer"][:],
        "rows.csv": pd.read_csv,
        "excel.csv": partial(pd.read_csv, sep=";", decimal=",", encoding="utf-16"),
        "rows.jsonl": lambda path: np.array(pd.read_json(path, lines=True)["layer"].tolist()),
        "rows.parquet": lambda path: np.stack(pd.read_parquet(path)["layer"]),
    }
    if x.size <= MOST_IN_A_WORKBOOK:
        units.to_excel(folder / "rows.xlsx", index=False)
        readers["rows.xlsx"] = partial(pd.read_excel, engine="calamine")
    return readers


def readers():
    """foldviz also checks the numbers, finds duplicates and makes the split. The command inspects
    one row; the window's time runs until the study shows."""
    folder = Path(os.environ["FOLDVIZ_CACHE"])
    window = opened("plain")

    def cold(work):
        os.environ["FOLDVIZ_CACHE"] = tempfile.mkdtemp(dir=folder)
        return seconds(work)[0]

    def by_command(path):
        words = ["-m", "foldviz", "inspect", path, "--rows", "0", "--layer", layer]
        subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL)

    def in_the_window(path):
        before = window.session.study
        window.files.open(Options(str(path)))
        while window.session.study is before:
            QTest.qWait(5)
            time.sleep(0.005)  # lets the window's threads run

    for size, shape in SIZES.items():
        yield f"\n| {size} | Reading alone | Python | Command line | Window |\n{'| --- ' * 5}|"
        for name, read in write_files(folder, *shape).items():
            path = folder / name
            layer = foldviz.open(path).layers[0]
            ways = read, foldviz.open, by_command, in_the_window
            times = [cold(partial(way, path)) for way in ways]
            window.session.requests.cancel()
            yield f"| {name} | {' | '.join(f'{one:.2f} s' for one in times)} |"
    window.close()
