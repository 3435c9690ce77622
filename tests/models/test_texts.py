"""A text reaches the model as it was written, and its labels reach the right tokens."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

import foldviz
from foldviz import InputError
from foldviz.io.tables.table import read_table
from foldviz.models.pretrained import token_table
from foldviz.models.pretrained.excerpts import excerpt
from tests import tiny

WORDS = (
    np.random.default_rng(0).choice(["train", "left", "the", "dull", "zebra"], (30, 15)).tolist()
)
TEXTS = [" ".join(["we", *words]) for words in WORDS]


def opened(tmp_path, rows, model="GPT2LMHeadModel", words=None, **options):
    tiny.save(tiny.make(model), tmp_path / "m", words)
    pd.DataFrame(rows).to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    return foldviz.open(
        tmp_path / "m", data=tmp_path / "t.jsonl", **{"pooling": "tokens"} | options
    )


def labelled(study, label, column="tag"):
    """The letters of the first text that have this label."""
    columns = study.rows.columns
    first = study.rows.inputs == 0
    return "".join(columns["token"][first & (columns[column] == label)]).strip()


@given(
    st.lists(st.text(' a,"\r\n\t', max_size=6), min_size=3, max_size=3),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_csv_gives_back_what_was_written(tmp_path_factory, ends, line_end):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    texts = [f"{ends[at % 3]}word {at}{ends[at % 2]}" for at in range(12)]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator=line_end)
        writer.writerows(
            [("id", "label", "text"), *((at, at % 2, text) for at, text in enumerate(texts))]
        )
    assert read_table(path)["text"].tolist() == texts


@pytest.mark.parametrize("content", ["label, text\n1, a b\n0, c\n", 'label,text\n1, "a b"\n0, c\n'])
def test_spaces_that_only_lay_out_a_typed_file_are_dropped(tmp_path, content):
    (tmp_path / "t.csv").write_text(content)
    assert read_table(tmp_path / "t.csv")["text"].tolist() == ["a b", "c"]


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("unit", ["tokens", "real tokens", "words", "characters", "spans"])
def test_labels_are_aligned_with_the_whole_text_and_then_cut(tmp_path, side, unit):
    words = tiny.tokenizer(True, model_max_length=10, truncation_side=side)

    def labels(text):
        spaced = [word == "the" for word in text.split() for _ in f" {word}"][1:]
        tokens = [token.lstrip("Ġ") == "the" for token in words.tokenize(text)]
        starts = [at for at in range(len(text)) if text.startswith("the", at)]
        return {
            "tokens": [False, *tokens, False],
            "real tokens": tokens,
            "words": [word == "the" for word in text.split()],
            "characters": spaced,
            "spans": [[at, at + 3, 1] for at in starts],
        }[unit]

    study = opened(tmp_path, {"text": TEXTS, "the": list(map(labels, TEXTS))}, "BertModel", words)
    is_the = study.rows.columns["token"] == " the"
    assert is_the.sum() > 5 and np.array_equal(study.rows.columns["the"] == 1, is_the)


@pytest.mark.parametrize(
    "span",
    [
        dict(start=7, end=12, labels=["V"]),
        dict(value=dict(start=7, end=12, text="train", labels=["V"])),
        dict(start=9, end=14, text="train", label="V"),  # counted in UTF-16
        dict(start=9, end=14, word="Tr ##ain", entity_group="V"),
        [7, 12, "train", "V"],
        [7, 12, "V", "train"],
        dict(start=13, end=18, text="train", label="V"),  # counted in bytes
    ],
)
def test_spans_as_annotation_tools_write_them(tmp_path, span):
    texts = [f"😀😀 the train left {at}" for at in range(9)]
    assert labelled(opened(tmp_path, {"text": texts, "tag": [[span]] * 9}), "V") == "train"


@pytest.mark.parametrize(
    ("span", "said"),
    [
        (dict(start=0, end=3, text="train", label="V"), "says that it is 'train'"),
        (dict(start=0, end=3, labels=["V", "W"]), "2 labels"),
        (dict(start=0, end=3, role="V"), "'role'"),
    ],
)
def test_a_span_that_cannot_be_trusted_is_refused(tmp_path, span, said):
    with pytest.raises(InputError, match=said):
        opened(tmp_path, {"text": TEXTS, "tag": [[span]] * len(TEXTS)})


def test_tags_of_many_kinds_and_a_tagged_full_stop(tmp_path):
    many = [" ".join(f"T{(7 * row + at) % 45}" for at in range(16)) for row in range(len(TEXTS))]
    assert labelled(opened(tmp_path, {"text": TEXTS, "tag": many}), "T1") == WORDS[0][0]
    rows = {"text": [f"we left{row}, the play." for row in range(20)], "tag": ["O V P O N P"] * 20}
    assert labelled(opened(tmp_path, rows), "N") == "play"
    rows["tag"][3] = "O V"
    with pytest.raises(InputError, match="row 3"):
        opened(tmp_path, rows)


def test_a_text_is_found_in_a_chat_template_by_position(tmp_path):
    words = tiny.tokenizer(chat_template="user: {{ messages[0].content | trim }}\nassistant train:")
    texts = [" train", "ant", "a", *TEXTS]
    spans = [[[0, len(text), "X"]] for text in texts]
    study = opened(tmp_path, {"text": texts, "tag": spans}, words=words, chat=True)
    tags = study.rows.columns["tag"][study.rows.inputs == 0].tolist()
    assert labelled(study, "X") == "train" and tags.index("X") < len(tags) / 2


def test_brackets_at_both_ends_do_not_make_a_text_a_list(tmp_path):
    study = opened(tmp_path, {"text": [f"[a] {text} [b]" for text in TEXTS]})
    assert "".join(study.rows.columns["token"][study.rows.inputs == 0]) == f"a] {TEXTS[0]} [b]"


def test_marks_choose_the_pooling(tmp_path):
    texts = [f"{text} [[monday]] was" for text in TEXTS]
    study = opened(tmp_path, {"text": texts}, pooling=None)
    asked = opened(tmp_path, {"text": texts}, pooling="marked")
    assert np.array_equal(study.activations("block1"), asked.activations("block1"))
    assert "Every text has one [[marked]] word" in study.notes[0]
    assert "as written" in opened(tmp_path, {"text": texts}, pooling="last").notes[0]
    with pytest.raises(InputError, match="row 30 .* has 0"):
        opened(tmp_path, {"text": [*texts, "no mark"]}, pooling=None)


def test_tokens_that_decode_alike_are_told_apart(tmp_path):
    pieces = [
        (piece, -1.0)
        for piece in ["<pad>", "<s>", "</s>", "<unk>", "▁on", "on", "▁in", "in", "▁we"]
    ]
    words = Tokenizer(models.Unigram(pieces, 3))
    words.pre_tokenizer = pre_tokenizers.Metaspace()
    words.decoder = decoders.Metaspace()
    words = transformers.PreTrainedTokenizerFast(tokenizer_object=words, unk_token="<unk>")
    study = opened(tmp_path, {"text": ["we onin", "we inon", "we on in"]}, words=words)
    assert set(study.rows.columns["token"]) == {"on", " on", "in", " in"}
    bytewise = opened(tmp_path, {"text": ["we é", "we ñ", "we ü"]}).rows.columns["token"]
    assert len(set(bytewise)) == 5  # a space, the byte that they share, and one each


def test_a_tokenizer_with_no_offsets(tmp_path):
    (tmp_path / "v.txt").write_text(
        "\n".join(["<cls>", "<pad>", "<eos>", "<unk>", *"LAGVSERT", "<mask>"])
    )
    words = transformers.EsmTokenizer(str(tmp_path / "v.txt"))
    rows = {"text": ["LAGVS", "SERT", "TRES"], "tag": [[[2, 4, "X"]]] * 3}
    study = opened(tmp_path, rows, "EsmModel", words)
    assert labelled(study, "X") == "GV"
    marked = opened(
        tmp_path, {"text": ["LA[[G]]VS", "S[[E]]RT"]}, "EsmModel", words, pooling="marked"
    )
    assert marked.activations("block1")[0] == pytest.approx(
        study.activations("block1")[3], abs=1e-5
    )
    with pytest.raises(InputError, match="does not say where its tokens lie"):
        opened(tmp_path, {"text": ["LA?GVS", "SERT", "TRES"]}, "EsmModel", words)


WORDS_OF = tiny.tokenizer()


@given(st.text("the rain\n😀", min_size=1, max_size=30), st.integers(1, 40), st.booleans())
def test_an_excerpt_gives_the_tokens_that_the_whole_text_would(piece, limit, from_the_end):
    text = f"{piece} on " * 3000
    part = text[excerpt(WORDS_OF, text, limit, from_the_end)]
    kept = slice(-limit, None) if from_the_end else slice(limit)
    assert WORDS_OF.encode(part)[kept] == WORDS_OF.encode(text)[kept]
    assert len(part) < 3000


def test_too_many_tokens_are_refused_before_they_are_made(tmp_path, monkeypatch):
    monkeypatch.setattr(token_table, "MAX_ROWS", 100)
    monkeypatch.setattr(token_table, "token_count", None)
    with pytest.raises(InputError, match="at least 450 tokens"):
        opened(tmp_path, {"text": TEXTS})


def test_lists_of_class_names_in_parquet(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    classes = {"_type": "List", "feature": {"_type": "ClassLabel", "names": ["O", "N", "V"]}}
    described = {
        "huggingface": json.dumps({"info": {"features": {"tags": classes, "labels": classes}}})
    }
    columns = {
        "tokens": [["we", "train", f"left{row}"] for row in range(8)],
        "tags": [[0, 1, -1]] * 8,
        "labels": [[0, 2], [1]] * 4,
        "vector": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((8, 4), "f")),
    }
    pq.write_table(pa.table(columns).replace_schema_metadata(described), tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet")
    assert table["labels.V"].tolist() == [1, 0] * 4 and table["vector"].shape == (8, 4)
    tagged = pa.table(columns).select(["tokens", "tags"]).replace_schema_metadata(described)
    pq.write_table(tagged, tmp_path / "t.parquet")
    folder = tiny.save(tiny.make("GPT2LMHeadModel"), tmp_path / "m")
    study = foldviz.open(folder, data=tmp_path / "t.parquet", pooling="tokens")
    assert labelled(study, "N", "tags") == "train"


def test_a_listed_word_may_hold_a_space(tmp_path):
    words = [["we", f"left{row}", "the train", " ", "rain"] for row in range(9)]
    study = opened(tmp_path, {"tokens": words, "tag": [["O", "O", "N", "SP", "T"]] * 9})
    assert (labelled(study, "N"), labelled(study, "T")) == ("the train", "rain")
