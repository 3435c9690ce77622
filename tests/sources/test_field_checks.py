import pytest

from foldviz.options import Options
from foldviz.sources.field_checks import column_problems, spelling_problems

MODEL = "hf:some/model"


@pytest.mark.parametrize(
    ("field", "given", "said"),
    [
        ("cyclic", ("hour=x",), "positive number"),
        ("pair", ("lat",), "as in latitude,longitude"),
        ("order", ("size=S,S",), "each value once"),
        ("parts", ("heads",), "attention, mlp"),
        ("adapter", "./no/such/folder", "does not exist"),
    ],
)
def test_a_misspelt_field(field, given, said):
    problems = spelling_problems(Options(MODEL, **{field: given}))
    assert list(problems) == [field] and said in problems[field]


def test_fields_are_checked_against_the_table():
    def problems(**fields):
        return column_problems(Options(MODEL, "example:numbers", **fields))

    assert problems(cyclic=("Number=10",), pair=("number,number",)) == {}
    both = problems(cyclic=("numbr",), pair=("number,template",))
    assert "no column 'numbr'" in both["cyclic"] and "'template'" in both["pair"]
    assert list(problems(order=("size=S,M",), cyclic=("number",))) == ["order"]


def test_rows_that_are_tokens_have_a_position():
    def problems(*pair):
        return column_problems(Options(MODEL, "example:lines", pooling="tokens", pair=pair))

    assert problems("column,position") == {}
    assert "no column 'line'" in problems("column,line")["pair"]
