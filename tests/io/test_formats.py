import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.io.files import read_text
from foldviz.io.rows.roles import Roles
from foldviz.io.rows.rows import make_rows
from foldviz.io.tables.table import read_table, row_count
from tests.samples import FRAME, X, features, said

WRITERS = {
    "excel.csv": lambda frame, path: frame.to_csv(
        path, index=False, encoding="cp1252", sep=";", lineterminator="\r\n"
    ),
    "unicode.txt": lambda frame, path: frame.to_csv(path, index=False, encoding="utf-16", sep="\t"),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
    "rows.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "rows.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "rows.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "titled.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "rows.feather": lambda frame, path: frame.to_feather(path),
    "rows.parquet.gz": lambda frame, path: frame.to_parquet(path, compression="gzip"),
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
    **{
        f"{way}.json": lambda frame, path, way=way: frame.to_json(path, orient=way)
        for way in ("columns", "index", "records", "split", "table")
    },
}


def rows_in(path, **roles):
    table = read_table(path)
    return make_rows(table, row_count(table), Roles(**roles))


@pytest.mark.parametrize("name", WRITERS)
@given(texts=st.lists(st.text("abé ,;\"'’1", max_size=12), min_size=6, max_size=12))
def test_every_format_gives_the_clean_table(tmp_path_factory, name, texts):
    frame = FRAME[: len(texts)].assign(text=[f"t{text}." for text in texts])
    path = tmp_path_factory.mktemp("formats") / name
    WRITERS[name](frame, path)
    table = read_table(path)
    assert [column for column in table if column != "index"] == list(frame)
    assert table["text"].tolist() == frame.text.tolist()
    assert table["animal"].tolist() == frame.animal.tolist()
    assert table["good"].astype(float).tolist() == frame.good.tolist()


@pytest.mark.parametrize("text", ["café\nthé\n", "text,y\nit’s,1\n", "a;b\ncrème brûlée;£5\n"])
def test_short_files_from_excel_keep_their_letters(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    found, notes = read_text(tmp_path / "a.csv")
    assert found == text and "Windows-1252" in notes[0]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff")))
@example("★☆♥→ ¯\\_(ツ)_/¯ 🙂🙂🙂 ½ Ã©")
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("text") / "a.csv.gz"
    path.write_bytes(gzip.compress(f"text\n{text}".encode()))
    assert read_text(path) == (f"text\n{text}", [])


def test_sheets_are_parts_of_the_split_or_are_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name, part in {"Test": FRAME[40:], "Train": FRAME[:40], "old": FRAME[:5]}.items():
            part.to_excel(book, sheet_name=name, index=False)
    rows = rows_in(tmp_path / "a.xlsx")
    assert rows.split.test.tolist() == list(range(40, 60)) and "sheet 'old'" in said(rows)


@pytest.mark.parametrize("middle", ["valid", "val", "dev", "Validation", "imdb_valid"])
def test_every_part_in_a_folder_is_read_and_other_tables_are_named(tmp_path, middle):
    parts = {"train": FRAME[:30], middle: FRAME[30:45], "test": FRAME[45:], "extra": FRAME[:3]}
    for name, part in (parts | {"train_old": FRAME[:4]}).items():
        part.to_csv(tmp_path / f"{name}.csv", index=False)
    rows = rows_in(tmp_path)
    assert rows.split.validation.tolist() == list(range(30, 45)) and len(rows) == 60
    assert "extra.csv, train_old.csv" in said(rows)
    FRAME.to_parquet(tmp_path / "train.parquet")
    with pytest.raises(InputError, match="several train tables"):
        read_table(tmp_path)


def as_dataset(frame, labelled=True):
    names = ["bird", "cat", "dog"]
    codes = [names.index(name) if labelled else -1 for name in frame.animal]
    described = {"info": {"features": {"animal": {"names": names, "_type": "ClassLabel"}}}}
    table = pa.table({"text": frame.text.tolist(), "animal": codes})
    return table.replace_schema_metadata({"huggingface": json.dumps(described)})


@pytest.mark.parametrize("layout", ["hub", "saved"])
def test_hugging_face_datasets_have_their_class_names(tmp_path, layout):
    shards = {
        ("train", "00000-of-00002"): as_dataset(FRAME[:20]),
        ("train", "00001-of-00002"): as_dataset(FRAME[20:40]),
        ("test", "00000-of-00001"): as_dataset(FRAME[40:], labelled=False),
    }
    written = []
    for (part, number), table in shards.items():
        name = f"data/{part}-{number}.parquet" if layout == "hub" else f"{part}/data-{number}.arrow"
        written.append(path := tmp_path / name)
        path.parent.mkdir(exist_ok=True)
        if layout == "hub":
            pq.write_table(table, path)
        else:
            path.with_name("state.json").write_text("{}")
            with pa.ipc.new_stream(path, table.schema) as stream:
                stream.write_table(table)
    table = read_table(tmp_path)
    assert table["animal"].tolist() == [*FRAME.animal[:40], *[""] * 20]
    assert table["split"].tolist() == ["train"] * 40 + ["test"] * 20 and not table.notes
    written[1].unlink()
    with pytest.raises(InputError, match="one of 2 shards"):
        read_table(tmp_path)


def test_a_test_file_of_minus_ones_is_unlabelled(tmp_path):
    FRAME[:40].to_json(tmp_path / "train.jsonl", orient="records", lines=True)
    FRAME[40:].assign(good=-1).to_parquet(tmp_path / "test.parquet")
    assert np.isnan(rows_in(tmp_path).feature("good").values).sum() == 20


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_columns_with_a_value_for_each_token_are_named(tmp_path, suffix):
    ragged = [[1, 0, 2][: 1 + at % 3] for at in range(60)]
    frame = FRAME.assign(
        labels=ragged, input_ids=[[101, at, 102] for at in range(60)], v=X.tolist()
    )
    path = tmp_path / f"a.{suffix}"
    WRITERS[{"csv": "indexed.csv", "parquet": "rows.parquet.gz"}.get(suffix, "rows.jsonl.gz")](
        frame, path
    )
    study = foldviz.open(path)
    assert study.layers == ["v"] and "good" in study.features
    assert "Not used: labels" in said(study) and "Not used: input_ids" in said(study)
    assert "Not used: v " in said(rows_in(path))


@pytest.mark.parametrize("line", ["{text},{label}", "{label},{text}"])
def test_stray_quotes_never_merge_the_rows_of_a_csv(tmp_path, line):
    texts = [f"film number {at}" for at in range(40)]
    texts[3], texts[9] = '"open', 'close"'
    lines = [line.format(text=text, label=at % 2) for at, text in enumerate(texts)]
    (tmp_path / "a.csv").write_text("\n".join([line.format(text="text", label="y"), *lines]))
    with pytest.raises(InputError, match="line 5: .* closes on line 11"):
        read_table(tmp_path / "a.csv")


def test_a_text_of_several_lines_is_one_row(tmp_path):
    texts = ["Dear Ann, hello\nand, goodbye", *FRAME.text[1:]]
    FRAME.assign(text=texts).to_csv(tmp_path / "a.csv", index=False)
    rows = rows_in(tmp_path / "a.csv")
    assert rows.texts.tolist() == texts and "lines 2 to 3" in said(rows)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_exported_rows_open_again(tmp_path, suffix):
    texts = ["=1+1", "- a point", "'tis so", "@you", *FRAME.text[4:]]
    study = foldviz.from_arrays(X, FRAME.assign(text=texts))
    foldviz.export_rows(study, range(60), tmp_path / f"a.{suffix}")
    again = foldviz.from_arrays(X, tmp_path / f"a.{suffix}")
    assert again.rows.texts.tolist() == texts and features(again.rows) == features(study.rows)


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_vectors_in_parquet_are_a_layer_at_any_width(tmp_path, width, dtype):
    x = np.random.default_rng(0).standard_normal((60, width)).astype(dtype)
    pd.DataFrame({"v": list(x), "good": x[:, 0] > 0}).to_parquet(tmp_path / "a.parquet")
    assert foldviz.open(tmp_path / "a.parquet").activations("v") == pytest.approx(x)
