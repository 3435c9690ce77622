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
    """For each name without its mark, the arrays by their marks; empty unless all have the same."""
    found: Families = defaultdict(dict)
    for name, array in arrays.items():
        if (match := mark.search(name)) and shape_of(array):
            found[name[: match.start()] + name[match.end() :]][match[0].casefold()] = name
    found = {stem: members for stem, members in found.items() if len(members) > 1}
    return found if len({frozenset(members) for members in found.values()}) == 1 else {}


def _are_pieces(arrays: WithNotes[Stored], families: Families, is_sure: bool) -> bool:
    """Numbered items are pieces if each has its own labels, or the labels cover them all."""
    shapes = [[shape_of(arrays[name]) for name in one.values()] for one in families.values()]
    if any(len({shape[1:] for shape in own}) > 1 for own in shapes):
        return False
    if is_sure or all(len(own[0]) == 1 for own in shapes):
        return is_sure
    for members, own in zip(families.values(), shapes, strict=True):
        first, *rest = (arrays[name] for name in members.values())
        if len(own[0]) == 1 and not all(np.array_equal(loaded(first), loaded(one)) for one in rest):
            return True
    return any(_covers(shape_of(one), [shape[0] for shape in shapes[0]]) for one in arrays.values())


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
    whole.absorb({"split": np.repeat(list(first), counts)} if is_split else {})
    used = {name for members in families.values() for name in members.values()}
    for name, array in arrays.items():
        if name not in used:
            whole.absorb(
                {name: loaded(array).ravel() if _covers(shape_of(array), counts) else array}
            )
    return whole
