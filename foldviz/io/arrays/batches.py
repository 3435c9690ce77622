"""Arrays that are batches, shards or parts of a split, which would otherwise pass for layers."""

import re
from collections import defaultdict

import numpy as np

from foldviz.io.arrays.stored import Stored, loaded, shape_of
from foldviz.io.limits import check_size
from foldviz.io.notes import WithNotes, named
from foldviz.io.splits import PART_NAMES

# What tells the pieces of one array apart, from the surest mark to the least sure.
_PART = re.compile(rf"(?i)(?<![a-z])({'|'.join(PART_NAMES)})(?![a-z])")
_SHARD = re.compile(r"(?i)((?:shard|batch|chunk|part)[-_.]?\d+)")
_ITEM = re.compile(r"(\d+)(?=\.)|(?<=\.)(\d+)$")
type Families = dict[str, dict[str, str]]


def joined_batches(arrays: WithNotes[Stored]) -> WithNotes[Stored]:
    """With the pieces of each array joined, one under another."""
    for mark in (_PART, _SHARD, _ITEM):
        families = _families(arrays, mark)
        if families and _are_pieces(arrays, families, is_sure=mark is not _ITEM):
            return _joined(arrays, families, is_split=mark is _PART)
    return arrays


def _families(arrays: WithNotes[Stored], mark: re.Pattern[str]) -> Families:
    """Group the arrays whose names differ only in `mark`, as {stem: {mark: name}}. The result is
    empty unless every group has the same marks."""
    families: Families = defaultdict(dict)
    for name, array in arrays.items():
        if (match := mark.search(name)) and shape_of(array):
            stem = name[: match.start()] + name[match.end() :]
            families[stem][match[0].casefold()] = name
    families = {stem: members for stem, members in families.items() if len(members) > 1}
    return families if len({frozenset(members) for members in families.values()}) == 1 else {}


def _are_pieces(arrays: WithNotes[Stored], families: Families, is_sure: bool) -> bool:
    """Numbered items are pieces if each has its own labels, or the labels cover them all."""
    shapes = [[shape_of(arrays[name]) for name in family.values()] for family in families.values()]
    if any(len({shape[1:] for shape in pieces}) > 1 for pieces in shapes):
        return False
    if is_sure or all(len(pieces[0]) == 1 for pieces in shapes):
        return is_sure
    for members, pieces in zip(families.values(), shapes, strict=True):
        first, *rest = (arrays[name] for name in members.values())
        if len(pieces[0]) == 1 and not all(
            np.array_equal(loaded(first), loaded(array)) for array in rest
        ):
            return True
    return any(
        _covers(shape_of(array), [shape[0] for shape in shapes[0]]) for array in arrays.values()
    )


def _covers(shape: tuple[int, ...], counts: list[int]) -> bool:
    """Whether an array has one value for each row of all the pieces, perhaps piece by piece."""
    return shape == (sum(counts),) or [shape] * len(counts) == [(len(counts), n) for n in counts]


def _joined(arrays: WithNotes[Stored], families: Families, is_split: bool) -> WithNotes[Stored]:
    first = next(iter(families.values()))
    counts = [shape_of(arrays[name])[0] for name in first.values()]
    check_size("The joined arrays", sum(counts))
    note = f"{named(first.values())} are read as rows of one array, one after another."
    whole: WithNotes[Stored] = WithNotes(notes=[*arrays.notes, note])
    for stem, members in families.items():
        # Copied one by one: each mapped file stays open, and macOS allows only 256 of those.
        rows = np.concatenate([np.array(loaded(arrays[members[mark]])) for mark in first])
        whole.absorb({stem.strip("._- ") or "layer": rows})
    if is_split:
        whole.absorb({"split": np.repeat(list(first), counts)})
    used = {name for members in families.values() for name in members.values()}
    for name, array in arrays.items():
        if name not in used:
            whole.absorb(
                {name: loaded(array).ravel() if _covers(shape_of(array), counts) else array}
            )
    return whole
