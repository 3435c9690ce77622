import gzip
import tracemalloc
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import torch

import foldviz
from foldviz import InputError
from foldviz.io import limits
from foldviz.io.tables import scanning
from foldviz.io.tables.table import read_table, row_count

MANY = limits.MAX_ROWS + 1


def refused_lightly(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            foldviz.open(path)
        assert tracemalloc.get_traced_memory()[1] < 300_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("a.csv", "text,y\n", "some text,1\n"),
        ("a.tsv", "", "0.5\t0.25\r\n"),
        ("a.jsonl", "", '{"y": 1}\n'),
        ("a.json", "[", '{"y": "a,\\"b"},'),
        ("a.json", '{"y": {', '"7": 1,'),
    ],
)
def test_too_many_rows_of_text(tmp_path, name, head, row):
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress((head + row * MANY).encode(), 1))
    refused_lightly(path, "limit is 5,000,000")


@pytest.mark.parametrize(
    ("line", "message"),
    [("0.5," * 65_536 + "0.5", "limit is 65,536"), ("x " * 1_500_000 + ",1", "limit is 100,000")],
    ids=["wide", "long"],
)
def test_too_long_a_line(tmp_path, line, message):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(f"{line}\n".encode() * 30, 1))
    refused_lightly(tmp_path / "a.csv.gz", message)


@pytest.mark.parametrize("shape", [(MANY, 512), (50_000, 65_537)])
def test_an_array_is_refused_by_its_header(tmp_path, shape):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("h.npy", "w") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("h", shape, "f4", chunks=True)
    torch.save(torch.zeros(1, dtype=torch.float16).expand(shape), tmp_path / "a.pt")
    for name in ("a.npz", "a.h5", "a.pt"):
        refused_lightly(tmp_path / name, "the limit is")


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_the_parts_of_a_folder_count_together(tmp_path, suffix):
    half = pd.DataFrame({"y": np.zeros(MANY // 2 + 1, np.int8)})
    for part in ("train", "test"):
        getattr(half, f"to_{suffix}")(tmp_path / f"{part}.{suffix}")
    refused_lightly(tmp_path, "limit is 5,000,000")


@pytest.mark.parametrize("block", [7, 1 << 22])
@pytest.mark.parametrize("way", ["csv", "lines", "records", "columns", "index", "split", "table"])
def test_a_file_at_the_limit_opens(tmp_path, monkeypatch, block, way):
    monkeypatch.setattr(limits, "MAX_ROWS", 30)
    monkeypatch.setattr(scanning, "_BLOCK", block)

    def written(count):
        frame = pd.DataFrame({"text": ['two\nlines, "[quoted" \\'] * count, "y": 1})
        path = tmp_path / f"a.{ {'csv': 'csv', 'lines': 'jsonl'}.get(way, 'json') }.gz"
        if way == "csv":
            frame.to_csv(path, index=False)
        else:
            frame.to_json(path, orient="records" if way == "lines" else way, lines=way == "lines")
        return path

    assert row_count(read_table(written(30))) == 30
    if block < 100 or way in ("csv", "lines"):  # a real block cannot hold that many rows whole
        with pytest.raises(InputError, match="too many rows"):
            scanning.check_text_file(written(31))
