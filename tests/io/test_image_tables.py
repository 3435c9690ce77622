import io
import json
import struct
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from foldviz import InputError
from foldviz.io.tables.image_tables import read_image_table
from foldviz.io.tables.images import open_image

SPLIT = [f"{part}/{kind}/0.png" for part in ("test", "train") for kind in ("cat", "dog")]


def png(level):
    content = io.BytesIO()
    Image.new("RGB", (4, 4), (level, 0, 0)).save(content, "png")
    return content.getvalue()


def written(folder, names):
    for level, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(png(level) if name.endswith(".png") else b"cat\ndog\n")
    return folder


def reds(table, column, folder):
    return [open_image(folder / name).getpixel((0, 0))[0] for name in table[column]]


@pytest.mark.parametrize("wrapper", ["", "pets/"])
@pytest.mark.parametrize("stray", ["sample.png", "unlabeled/1.png", "classes.txt"])
def test_a_stray_does_not_make_the_split_the_class(tmp_path, wrapper, stray):
    names = [wrapper + name for name in (*SPLIT, stray)]
    table, _, _ = read_image_table(written(tmp_path, names), None)
    assert table["class"].tolist() == ["cat", "dog"] * 2
    assert table["split"].tolist() == ["test", "test", "train", "train"]
    assert len(table.notes) == 1


def test_trains_may_be_a_class(tmp_path):
    table, _, _ = read_image_table(written(tmp_path, ["bus/0.png", "train/0.png"]), None)
    assert table["class"].tolist() == ["bus", "train"]


def test_metadata_beside_the_images_of_each_part(tmp_path):
    written(tmp_path, [f"{part}/{at}.png" for part in ("test", "train") for at in range(2)])
    for part in ("test", "train"):
        lines = (json.dumps({"file_name": f"{at}.png", "label": at}) for at in range(2))
        (tmp_path / part / "metadata.jsonl").write_text("\n".join(lines))
    table, column, folder = read_image_table(tmp_path, None)
    assert reds(table, column, folder) == [0, 1, 2, 3]
    assert (table["label"].tolist(), table["split"][-1]) == (["0", "1"] * 2, "train")


@pytest.mark.parametrize("form", ["bytes", "described", "shards"])
def test_images_inside_parquet(tmp_path, form):
    cells = [
        png(at) if form == "bytes" else {"bytes": png(at), "path": "../a.png"} for at in range(4)
    ]
    path = tmp_path / "data/train-00000-of-00001.parquet"
    path.parent.mkdir()
    pq.write_table(pa.table({"image": cells, "label": [0, 1] * 2}), path)
    assert reds(*read_image_table(tmp_path if form == "shards" else path, None)) == [0, 1, 2, 3]


def deep_png(path, level):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(struct.pack(">B3H", 0, level, level, level)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))
    return path


def test_levels_that_would_turn_black_are_refused(tmp_path):
    assert open_image(deep_png(tmp_path / "a.png", 65535)).getpixel((0, 0)) == (255, 255, 255)
    Image.fromarray(np.linspace(-1, 1, 8, dtype="f")[None]).save(tmp_path / "a.tif")
    for path in (deep_png(tmp_path / "a.png", 4000), tmp_path / "a.tif"):
        with pytest.raises(InputError, match="black to white is unclear"):
            open_image(path)


@pytest.mark.parametrize(
    ("folders", "classes"),
    [
        ("seg_test/cat seg_test/dog seg_train/cat seg_train/dog", "cat dog cat dog"),
        ("assets data/test/cat data/train/cat data/train/dog", "cat cat dog"),
        ("cat/test cat/train dog/test dog/train", "cat cat dog dog"),
        ("bus/a car/a train/a train/b", "bus car train train"),
        ("bullet_train test_tube", "bullet_train test_tube"),
    ],
)
def test_which_folders_are_the_classes(tmp_path, folders, classes):
    table, _, _ = read_image_table(
        written(tmp_path, [f"{one}/0.png" for one in folders.split()]), None
    )
    assert table["class"].tolist() == classes.split()


def test_images_that_no_metadata_lists_are_named(tmp_path):
    written(tmp_path, ["train/0.png", "test/0.png"])
    (tmp_path / "train/metadata.jsonl").write_text(json.dumps({"file_name": "0.png", "label": 1}))
    assert "test/0.png" in read_image_table(tmp_path, None)[0].notes[0]
