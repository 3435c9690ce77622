import contextlib
import csv
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz import InputError
from foldviz.io.rows.roles import Roles
from foldviz.io.rows.rows import make_rows
from foldviz.io.tables.table import read_table, row_count

TEXTS = [f"sentence number {at}, with a comma" for at in range(30)]
LABELS = [at % 2 for at in range(30)]


def rows_of(path, content, **roles):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = read_table(path)
    return make_rows(table, row_count(table), Roles(**roles))


def delimited(separator=",", header=("text", "label"), words=("0", "1"), end="\n"):
    lines = [separator.join(header)]
    lines += [
        f'"{text}"{separator}{words[label]}' for text, label in zip(TEXTS, LABELS, strict=True)
    ]
    return end.join(lines) + end


@pytest.mark.parametrize(
    "content",
    [
        delimited(),
        "\ufeff" + delimited(end="\r\n"),
        delimited(";"),
        delimited(end="\n\n"),
        "My labelled sentences\n\n" + delimited(),
        "My labelled sentences;\n" + delimited(";") + ";\n",
        delimited(header=("Text", "label")),
        *(
            delimited(words=pair)
            for pair in [
                ("false", "TRUE"),
                ("no ", "Yes"),
                ("0.0", "1.0"),
                ("-1", "1"),
                ("negative", "positive"),
            ]
        ),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    rows = rows_of(tmp_path / "rows.csv", content)
    assert rows.texts.tolist() == TEXTS
    assert [feature.values.tolist() for feature in rows.features] == [LABELS]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "tsv"])
def test_every_format_gives_the_same_rows(tmp_path, suffix):
    frame, path = pd.DataFrame({"text": TEXTS, "label": LABELS}), tmp_path / f"rows.{suffix}"
    {
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "parquet": lambda: frame.to_parquet(path),
        "tsv": lambda: frame.to_csv(path, sep="\t", index=False),
    }[suffix]()
    rows = rows_of(path, path.read_bytes())
    assert (rows.texts.tolist(), rows.features[0].values.tolist()) == (TEXTS, LABELS)


def test_a_row_of_totals_and_decimal_commas(tmp_path):
    lines = [f"text {at};{at % 2};{at},5" for at in range(40)]
    rows = rows_of(
        tmp_path / "a.csv",
        "\n".join(["text;label;size", *lines, "Total;20;#DIV/0!"]),
        numeric=("size",),
    )
    assert [(feature.name, feature.kind == "numeric") for feature in rows.features] == [
        ("label", False),
        ("size", True),
    ]
    assert "label: the one row labelled '20' counts as unlabelled." in rows.notes


@pytest.mark.parametrize("index", [True, False])
def test_vectors_as_pandas_writes_them(tmp_path, index):
    pd.DataFrame(np.eye(4) / 2).to_csv(tmp_path / "a.csv", index=index)
    assert np.array_equal(foldviz.open(tmp_path / "a.csv").activations("a"), np.eye(4) / 2)


def test_missing_answers_are_no_class(tmp_path):
    kind = pd.Categorical(["cat", None, "dog", "dog"])
    pd.DataFrame({"kind": kind, "ok": ["TRUE", "NA", "FALSE", "TRUE"]}).to_parquet(
        tmp_path / "a.parquet"
    )
    rows = rows_of(tmp_path / "a.parquet", (tmp_path / "a.parquet").read_bytes())
    assert [np.isnan(feature.values).tolist() for feature in rows.features] == [[0, 1, 0, 0]] * 2


def test_texts_and_labels_are_kept_as_typed(tmp_path):
    rows = rows_of(tmp_path / "a.csv", "text,region\nnull,NA\nNA,EU\nNone,NA\n007,EU\n")
    assert rows.texts.tolist() == ["null", "NA", "None", "007"]
    assert rows.features[0].values.tolist() == [1, 0, 1, 0]
    assert "region: 'NA' counts as present." in rows.notes


def test_an_empty_label_leaves_the_row_out_for_that_feature_alone(tmp_path):
    rows = rows_of(tmp_path / "a.csv", "text,a,b\nx,1,0\ny,,1\nz,0,1\n")
    assert [np.isnan(feature.values).sum() for feature in rows.features] == [1, 0]
    assert any("1 row that has no label" in note for note in rows.notes)


def test_stray_quotes_never_merge_the_lines_of_a_tsv(tmp_path):
    rows = rows_of(tmp_path / "a.tsv", 'text\tlabel\n"opens\t1\nplain\t0\ncloses"\t1\n')
    assert rows.texts.tolist() == ['"opens', "plain", 'closes"']


def test_other_scripts_load_and_other_encodings_are_named(tmp_path):
    content = "text,animal\na,猫\nb,犬\n"
    assert set(rows_of(tmp_path / "a.csv", content).features[0].class_names) == {"猫", "犬"}
    assert "Save it as UTF-8" in rows_of(tmp_path / "a.csv", content.encode("shift_jis")).notes[0]
    with pytest.raises(InputError, match="UTF-8"):
        rows_of(tmp_path / "a.csv", "text,y\nхорошая погода сегодня,1\n".encode("cp1251"))


@pytest.mark.parametrize(
    ("cell", "problem"), [("[0.1 0.2 0.3]", None), ("[1, 2]", "row 3"), ("[1 ... 2]", "row 3")]
)
def test_vectors_in_cells(tmp_path, cell, problem):
    path = tmp_path / "a.csv"
    path.write_text(f'vector,label\n"[0.1, -2e-3, 4]",1\n"[1, 2, 3]",0\n"{cell}",1\n')
    with pytest.raises(InputError, match=problem) if problem else contextlib.nullcontext():
        assert foldviz.open(path).activations("vector")[0] == pytest.approx([0.1, -0.002, 4])


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("columns", [1, 2])
def test_the_row_count_settles_whether_labels_have_a_header(tmp_path, header, columns):
    np.savetxt(tmp_path / "vectors.tsv", np.random.default_rng(0).random((20, 3)), delimiter="\t")
    lines = ["kind\tsize"] * header + [f"{'ab'[at % 2]}\t{at % 3}" for at in range(20)]
    (tmp_path / "metadata.tsv").write_text(
        "\n".join("\t".join(line.split("\t")[:columns]) for line in lines)
    )
    assert foldviz.open(tmp_path / "vectors.tsv").rows.features[0].values.tolist() == LABELS[:20]


@pytest.mark.parametrize(("count", "header"), [(17, []), (23, []), (19, ["label"])])
def test_a_wrong_number_of_labels_names_both_counts(tmp_path, count, header):
    np.save(tmp_path / "x.npy", np.zeros((20, 3)))
    (tmp_path / "y.tsv").write_text("\n".join(header + [str(at % 2) for at in range(count)]))
    with pytest.raises(InputError, match=f"20 .* {count} "):
        foldviz.open(tmp_path / "x.npy", data=tmp_path / "y.tsv")


def test_whatever_is_not_probed_has_its_reason(tmp_path):
    lines = [
        json.dumps(
            {"text": f"t{at}", "user_id": at % 2, "city": f"c{at % 70}", "size": at % 3, "same": 1}
        )
        for at in range(700)
    ]
    rows = rows_of(tmp_path / "a.jsonl", "\n".join(lines))
    assert [feature.name for feature in rows.features] == ["size=0", "size=1", "size=2"]
    assert [note.split()[0] for note in rows.notes] == ["user_id", "city", "same"]


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=20),
        min_size=3,
        max_size=8,
    )
)
def test_any_texts_survive_a_csv(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(
            [("text", "label"), *((f"t{text}", "1") for text in texts)]
        )
    assert read_table(path)["text"].tolist() == [f"t{text}" for text in texts]


@pytest.mark.parametrize(
    "suffix",
    ["csv", "tsv", "jsonl", "json", "pbtxt", "npz", "npy", "parquet", "safetensors", "foldviz"],
)
@given(
    content=st.binary(max_size=60)
    | st.text(alphabet='01.,;\t\n"[]{}:a- ', max_size=60).map(str.encode)
)
def test_any_bytes_open_or_give_a_message(tmp_path_factory, suffix, content):
    path = tmp_path_factory.mktemp("fuzz") / f"file.{suffix}"
    path.write_bytes(content)
    try:
        assert len(foldviz.open(path).rows) > 0
    except InputError as error:
        assert str(error)


def test_a_markdown_fence_is_no_row(tmp_path):
    (tmp_path / "a.csv").write_text("```csv\ntext,good\nfine,1\npoor,0\n```\n")
    assert read_table(tmp_path / "a.csv")["text"].tolist() == ["fine", "poor"]


def test_fenced_and_empty_json_lines(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('```json\n{"text": "fine"}\n{"text": "poor"}\n```\n')
    assert read_table(path)["text"].tolist() == ["fine", "poor"]
    path.write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        read_table(path)


def test_headings_over_groups_of_columns_are_a_title(tmp_path):
    body = "".join(f"cup {at},2024-01-{at + 1:02},{at}.5,{at % 2}\n" for at in range(20))
    rows = rows_of(tmp_path / "a.csv", "Details,,Values,\ntext,date,price,good\n" + body)
    assert (list(rows.columns), len(rows)) == (["text", "date", "price", "good"], 20)
    assert "a.csv: 1 line(s) above the table are a title." in rows.notes
    rows = rows_of(tmp_path / "a.csv", "text,,price,good\n" + body)
    assert (list(rows.columns), len(rows)) == (["text", "column2", "price", "good"], 20)


def test_a_last_row_of_sums_is_pointed_out(tmp_path):
    body = "".join(f"cup {at},{at}.5\n" for at in range(30))
    rows = rows_of(tmp_path / "a.csv", f"text,price\n{body}Total,450\n")
    assert any("ends with a row called 'Total'" in note for note in rows.notes)


@pytest.mark.parametrize(
    ("name", "line", "width"),
    [
        ("a.tsv", "one, two, three, {at}\t{bit}", 2),
        ("a.tsv", "Hello, number {at}", 1),
        ("a.tsv", "cup {at},{bit}", 2),
        ("a.csv", "red car", 1),
        ("a.txt", "0.{at} 0.5 0.25", 3),
        ("a.csv", "[" + "0.5, " * 20 + "0.{at}];{bit}", 2),
    ],
)
def test_marks_inside_cells_are_no_separators(tmp_path, name, line, width):
    lines = [line.format(at=at, bit=at % 2) for at in range(40)]
    (tmp_path / name).write_text("\n".join(lines))
    assert len(read_table(tmp_path / name)) == width
