import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

import foldviz
from foldviz.ui.cli.options import split_words


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"C:\models\base --untrained", [r"C:\models\base", "--untrained"]),
        (r""" "C:\My models\a" --pin 's """, [r"C:\My models\a", "--pin", "'s"]),
        ("O'Neil/base --adapter O'Neil/lora", ["O'Neil/base", "--adapter", "O'Neil/lora"]),
        (r"my\ model --pin=' the'", ["my model", "--pin= the"]),
    ],
)
def test_against_keeps_backslashes_and_apostrophes(line, words):
    assert split_words(line) == words


@given(st.lists(st.text("a '\"\\=-", min_size=1, max_size=6), max_size=4))
def test_against_reads_what_a_copied_command_writes(words):
    assert split_words(shlex.join(words)) == words


def test_a_second_model_is_drawn_or_refused(fold, tmp_path, run):
    ring = foldviz.open("ring")
    foldviz.figure(fold, tmp_path / "a.svg", against=ring)
    assert "ring, hidden" in (tmp_path / "a.svg").read_text()
    with pytest.raises(foldviz.InputError, match="shows one model"):
        foldviz.figure(fold, tmp_path / "a.svg", "geometry", against=ring)
    status, _, said = run(
        "figure", "fold", "--kind=grid", "--against=ring", "-o", tmp_path / "a.svg"
    )
    assert status == 2 and "shows one model" in said
