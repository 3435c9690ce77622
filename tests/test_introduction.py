"""Every kind of source says what it does and what a dot is."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz.audit.notes import readable_notes
from foldviz.figures.report import write_report
from foldviz.questions.introduction import introduction, where_to_start
from tests.samples import X, Y

GPT2 = "hf:openai-community/gpt2"


@pytest.mark.parametrize(
    ("source", "options", "does", "row"),
    [
        ("fold", {}, "answers 8 yes-or-no questions about a text", "one text, such as “"),
        ("adder", {}, "predicts “sum”, choosing one of 59", "one input, such as “19 + 41”"),
        (GPT2, dict(data="example:month-spans"), "next token", "read at its marked word"),
        (
            GPT2,
            dict(data="example:month-spans", pooling="tokens", layers="block3"),
            "next token",
            "one token, from 216 texts",
        ),
        (GPT2, dict(table="positions"), "This table holds", "one position"),
        (
            "hf:facebook/dinov2-small",
            dict(data="example:shapes", layers="block1", sample=40),
            "turns an image into a vector",
            "one image",
        ),
    ],
)
def test_each_source(source, options, does, row):
    said = introduction(foldviz.open(source, **options))
    assert does in said.model and row in said.row


def test_arrays_and_modules():
    stored = introduction(foldviz.from_arrays(X, {"good": Y}))
    assert "stored activations" in stored.model and stored.row == "one input"
    tokens = foldviz.from_arrays(X.reshape(20, 3, 6), {"up": Y.reshape(20, 3)}, pooling="tokens")
    assert introduction(tokens).row == "one token, from 20 inputs"
    module = foldviz.from_module(torch.nn.Linear(6, 1), X, {"v": np.arange(len(X))})
    assert introduction(module).model == "This model turns an input into one number."


def test_the_audit_and_the_report_begin_with_it(run, tmp_path):
    adder = foldviz.open("adder")
    assert run("audit", "adder")[1].startswith(introduction(adder).without_a_picture)
    study = foldviz.from_arrays(X, {"good": Y})
    write_report(study, path := tmp_path / "a.html")
    assert "Each dot is one input." in path.read_text(encoding="utf-8")


def test_a_study_with_no_labels_says_what_can_be_done(fold):
    assert "Make a feature" in where_to_start(foldviz.from_arrays(X))[1]
    assert "Click a cell" in where_to_start(fold)[1]


def test_a_number_whose_shape_is_fitted_is_no_failure(fold):
    (note,) = readable_notes(foldviz.open("adder").notes)
    assert note.startswith("a, b and sum are numbers, so their shapes are fitted.")
    assert "Not probed: template_id (it is an id)." in readable_notes(fold.notes)
