"""The words in which two continuations differ."""

import pytest

from foldviz.intervene.changed_words import changes_between


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        (" April, and we left", " June, and we left", [("April", "June")]),
        (" we left", " we all left early", [("", "all"), ("", "early")]),
        (" in New York.", " in Paris.", [("New York", "Paris")]),
        (" we didn't go", " we did go", [("didn't", "did")]),
        ("三月に行く", "六月に行く", [("三", "六")]),
        (" the same\n", "the  same", []),
        ("", "", []),
    ],
)
def test_whole_words_change(before, after, changed):
    changes = changes_between(before, after)
    assert [(before[change.before], after[change.after]) for change in changes] == changed
