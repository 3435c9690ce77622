"""The words in which a text's continuation under a steer differs from the one without."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

# A word, or one mark of punctuation. Chinese and Japanese have no spaces, so each sign is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:['’]\w+)*|\S")


@dataclass(frozen=True)
class Change:
    """The characters `before` in one text stand where those `after` do in the other. One of the
    two is empty if words were only added or only dropped."""

    before: slice
    after: slice


def changes_between(before: str, after: str) -> tuple[Change, ...]:
    """Runs of whole words, in order. A difference in spacing alone is no change."""
    old_words = list(_WORD.finditer(before))
    new_words = list(_WORD.finditer(after))
    matcher = SequenceMatcher(
        a=[word[0] for word in old_words], b=[word[0] for word in new_words], autojunk=False
    )
    return tuple(
        Change(_characters(old_words[old_start:old_end]), _characters(new_words[new_start:new_end]))
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes()
        if tag != "equal"
    )


def _characters(words: list[re.Match[str]]) -> slice:
    return slice(words[0].start(), words[-1].end()) if words else slice(0, 0)
