"""A sentence with no brackets is read at the word that is the variable's value."""

import pytest

import foldviz
from foldviz.core.errors import InputError
from foldviz.core.intervention import TO, Intervention
from foldviz.questions.marking import with_mark
from foldviz.questions.moves import tau_axis

GPT2 = "hf:openai-community/gpt2"


@pytest.fixture(scope="module")
def months():
    return foldviz.open(GPT2, data="example:month-spans", pooling="marked")


@pytest.mark.parametrize("feature", ["month", "month=June", None])
@pytest.mark.parametrize(
    "marked",
    [
        "We met in [[March]], and",
        "We may go in [[March]]",
        "marching on in [[october]]",
        "[[May]]'s rain",
    ],
)
def test_the_value_is_found(months, marked, feature):
    assert with_mark(months, marked.replace("[[", "").replace("]]", ""), feature) == marked


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("We met on day 3", "No value of month"),
        ("From March to May", "2 values of month: “March”, “May”"),
        ("In [[March", r"no word and \]\]"),
    ],
)
def test_no_value_or_several_is_said(months, text, message):
    with pytest.raises(InputError, match=message):
        months.steer("block3", "month", to="June", text=text)


def test_brackets_have_the_last_word(months):
    assert with_mark(months, "In March [[it]] rains", "month") == "In March [[it]] rains"


def test_new_numbers_and_names_of_two_words_are_values(tmp_path):
    rows = [f"on [[{year}]],{year}," for year in range(1900, 1930)]
    rows += [f"to [[{city}]],,{city}" for city in ("York", "New York", "Rome") * 10]
    (tmp_path / "rows.csv").write_text("\n".join(["text,year,city", *rows]))
    study = foldviz.open(GPT2, data=tmp_path / "rows.csv", layers="block0")
    assert with_mark(study, "New York in 1850.", "year") == "New York in [[1850]]."
    assert with_mark(study, "New York in 1850.", "city") == "[[New York]] in 1850."


def test_a_study_that_reads_no_marks_leaves_the_text():
    assert with_mark(foldviz.open("fold"), "Peru in March", "country") == "Peru in March"


def test_python_and_the_command_steer_the_found_word_and_list_the_changes(months, run):
    text = "It rained all through March and into"
    found = months.steer("block3", "month", to="October", text=text, generate=2)
    marked = text.replace("March", "[[March]]")
    given = months.steer("block3", "month", to="October", text=marked, generate=2)
    assert (found.found_word, given.found_word) == ("March", None)
    assert found.continuation == given.continuation
    assert found.changed_words == (("April", "November"),)
    assert months.inspect("block3", text).text == marked
    command = f"steer {GPT2} --data example:month-spans --pooling marked --layer block3"
    command += " --feature month --to October --generate 2 --sentence"
    status, said, _ = run(*command.split(), text)
    assert status == 0 and "at the word 'March'" in said and "'April' to 'November'" in said


def test_a_setting_between_two_months_is_spelt_and_read_in_their_names(months):
    tau = tau_axis(months, Intervention("block3", "month", TO))
    assert tau.spelt((10.25,)) == "October + 0.25"
    assert tau.parsed("October + 0.25") == (10.25,)
    assert tau.parsed("january - 0.5") == (12.5,)
