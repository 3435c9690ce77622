"""Which points get a name, and where it stands, so that no two texts overlap.

The window, the figures and the web pages all place their names here. Lengths are in text heights.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.numerics.probes.distances import distances
from foldviz.scene.room import half_size, text_width
from foldviz.scene.scene import Mark, Names, Scene
from foldviz.scene.sight import SceneRoom, Sight

RING = "ring"
TICK = "tick"
_MARK_RADIUS = 0.75  # of the largest marker
_HEAD_LENGTH = 0.8  # of an arrow
_MOST_AVOIDED = 150  # points in view; labels cannot keep clear of more, and may then cover some
_MOST_TOLD_APART = 60  # points in view; among more, a ring says which one a name belongs to
_CELL = (8, 3)  # a crowd gets one name in each area of this width and height, and stays visible
_MOST_VALUES = 45  # named along a scale; more would hide the shape
_LEAST_APART = 1.5  # between named values; closer, it is unclear which name is whose
_WIDTHS_APART = 0.6  # the same for long names, in their widths
_NEARLY_ALL = 0.7  # of a finer step's values must have room, or the scale would look ragged
_LONGEST_NAME = 28  # characters


@dataclass(frozen=True)
class Name:
    """`point` is in the scene, and `place` in the picture. `text` has its middle at `offset`
    from there. Its `pin` marks the point where that would be unclear: a `RING` round one of many,
    or a `TICK` on a curve."""

    text: str
    point: Array
    place: Array
    offset: Array
    pin: str = ""


@dataclass(frozen=True)
class PlacedMark:
    """A mark that lies outside the visible area is held at its edge."""

    mark: Mark
    place: Array
    text: str
    offset: Array | None
    trail: Array | None


@dataclass(frozen=True)
class Labelling:
    marks: tuple[PlacedMark, ...] = ()
    names: tuple[Name, ...] = ()


def label_scene(scene: Scene, sight: Sight, only: Sequence[Name] | None = None) -> Labelling:
    """With `only`, just those names are placed again. That is quick, and keeps them from
    flickering while the picture moves."""
    room = SceneRoom(scene, sight)
    radius = sight.radius / sight.text_height
    if scene.thumbnails is not None:
        half_side = radius * scene.thumbnail_size / scene.named_size
        room.block(room.places(scene.points[scene.thumbnails.at]), half_side)
    marks = _marks_in_view(scene, room)
    room.block(np.reshape([mark.place for mark in marks], (-1, 2)) / room.text_height, _MARK_RADIUS)
    if scene.beads is not None and len(scene.beads.points) <= _MOST_TOLD_APART:
        room.block(room.places(scene.beads.points), radius)
    firsts = [_with_label(room, placed) for placed in marks if placed.mark.kind != "handle"]
    if only is None:
        names = [name for group in scene.names for name in _placed_group(room, group, radius)]
    else:
        names = list(_placed_again(room, only, radius))
    handles = [_with_label(room, placed) for placed in marks if placed.mark.kind == "handle"]
    return Labelling((*firsts, *handles), tuple(names))


def _marks_in_view(scene: Scene, room: SceneRoom) -> list[PlacedMark]:
    placed = []
    for mark in scene.marks:
        place = room.places(mark.point)
        text = mark.label
        if not room.holds(place):
            if mark.kind == "handle" or not text:
                continue
            place = place.clip(room.low + 2 * _MARK_RADIUS, room.high - 2 * _MARK_RADIUS)
            text = f"{text} (out of view)"
        trail = None if mark.trail is None else room.places(mark.trail) * room.text_height
        placed.append(PlacedMark(mark, place * room.text_height, text, None, trail))
    return placed


def _with_label(room: SceneRoom, placed: PlacedMark) -> PlacedMark:
    if not placed.text:
        return placed
    place = placed.place / room.text_height
    inward = (room.low + room.high) / 2 - place  # values are named on the outside
    return replace(placed, offset=room.take(placed.text, place, _MARK_RADIUS, inward))


def arrowhead(trail: Array, text_height: float) -> Array:
    """Three corners on a trail (places, 2), just short of the mark at its end. None of them if
    the trail is too short to hold a head."""
    from_end = np.linalg.norm(np.diff(trail[::-1], axis=0), axis=1).cumsum() / text_height
    wanted = _MARK_RADIUS + np.array([0, _HEAD_LENGTH])
    if from_end[-1] < wanted[1] + _MARK_RADIUS:
        return np.zeros((0, 2))
    tip, base = np.transpose([np.interp(wanted, [0, *from_end], axis) for axis in trail[::-1].T])
    across = 0.4 * (tip - base)[::-1] * [1, -1]
    return np.array([tip, base + across, base - across])


def _placed_again(room: SceneRoom, names: Sequence[Name], radius: float) -> Iterator[Name]:
    """Each stays on its side of its point for as long as that is free."""
    if not names:
        return
    places = room.places(np.array([name.point for name in names]))
    middles = places + [name.offset for name in names]
    stays = room.take_all(middles, np.array([half_size(name.text) for name in names]))
    for name, place, is_kept in zip(names, places, stays, strict=True):
        offset = name.offset if is_kept else None
        if offset is None and room.holds(place):
            offset = room.take(name.text, place, radius, name.offset)
        if offset is not None:
            yield replace(name, place=place * room.text_height, offset=offset)


def _placed_group(room: SceneRoom, group: Names, radius: float) -> list[Name]:
    places = room.places(group.points)
    in_view = np.flatnonzero(room.holds(places))
    if not 0 < len(in_view) <= group.most_in_view:
        return []
    is_crowded = len(in_view) > _MOST_AVOIDED
    if not is_crowded and not group.are_values:
        room.block(places[in_view], radius)
    pin = TICK if group.are_ticks else RING if len(in_view) > _MOST_TOLD_APART else ""
    middle = places[in_view].mean(0)
    spread = places[in_view].var(0) + 1

    def placed(chosen: Array) -> list[Name]:
        names = []
        for at in chosen.tolist():
            text = palette.shortened(group.text(at), _LONGEST_NAME)
            outward = (places[at] - middle) / spread + [1e-6, 0]
            if (offset := room.take(text, places[at], radius, outward)) is not None:
                place = places[at] * room.text_height
                names.append(Name(text, group.points[at], place, offset, pin))
        return names

    in_view = in_view[np.argsort(group.ranks[in_view], kind="stable")]
    if group.are_values:
        least_apart = max(_LEAST_APART, _WIDTHS_APART * text_width(group.text(int(in_view[-1]))))
        return _by_steps(room, placed, places / least_apart, in_view, group.ranks[in_view])
    return placed(_one_a_cell(places, in_view) if is_crowded else in_view)


def _by_steps(
    room: SceneRoom,
    placed: Callable[[Array], list[Name]],
    places: Array,
    in_view: Array,
    steps: Array,
) -> list[Name]:
    """The roundest values first, and then each finer step for as long as nearly all of it fits.
    `places` count in the least distance that named values should keep."""
    names: list[Name] = []
    for step in np.unique(steps):
        chosen = in_view[steps == step]
        if names and not _is_sparse(places[in_view[steps <= step]]):
            break
        taken = room.taken
        more = placed(chosen)
        if names and len(more) < _NEARLY_ALL * len(chosen):
            room.taken = taken
            break
        names += more
    return names


def _is_sparse(places: Array) -> bool:
    if len(places) > _MOST_VALUES:
        return False
    to_nearest = np.sort(distances(places, places), axis=1)[:, 1]
    return bool(np.quantile(to_nearest, 1 - _NEARLY_ALL) > 1)


def _one_a_cell(places: Array, ranked: Array) -> Array:
    across, up = (places[ranked] // _CELL).astype(int).T
    cells = (across - across.min()) * (np.ptp(up) + 1) + up - up.min()
    return ranked[np.sort(np.unique(cells, return_index=True)[1])]
