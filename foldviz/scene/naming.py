"""The names that a scene offers for its points, and which of them matter most."""

from dataclasses import replace

import numpy as np

from foldviz.core import palette
from foldviz.core.quantities.numbers import is_number
from foldviz.core.values import Array
from foldviz.find.manifolds.net import net_on
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.rows import averaged
from foldviz.find.shape import Placing
from foldviz.io.rows.token_rows import TOKEN
from foldviz.questions.store import recent
from foldviz.scene.scene import Names, Scene
from foldviz.scene.shown_shape import ShownShape
from foldviz.study import Study

_FEW_VALUES = 24  # all of so few are named, as the hours of a day are
_MOST_ROUND_A_CLOCK = 120  # names that fit round a circle that fills the picture
_ROUND_STEPS = (1, 5, 10, 50)  # and so on by hundreds; each divides the next, so names stay put
_FIRST_STEP_NAMES = 4  # at least, at the coarsest step: fewer would not show an order
_PARTS_OF_A_TURN = 10_000  # values are a period apart if they agree to one of these
_FEWEST_ROUNDS = 2  # of a period, for values a period apart to be named together
_MOST_WITH_SENTENCES = 40  # rows in view; with more, long names would hide the points
_LONGEST_WORD = 14  # characters; texts that are mostly this short are named even in a crowd
_LARGEST_VOCABULARY = 300_000  # texts; to look through more would hold up the first picture
_MOST_SAMPLED = 2000  # texts, to tell how long they usually are


def value_names(shape: ShownShape, place: Placing) -> Names:
    """A few values are named at their means. Many are marked off along the curve, like a ruler,
    unless their means are themselves a line."""
    geometry = shape.geometry
    points = place(shape.means)
    texts = [_brief(geometry.names[at]) for at in shape.values]
    if (remainders := _remainders(shape)) is not None:
        shared = [_listed(texts, remainders == code) for code in range(remainders.max() + 1)]
        centres = averaged(points, remainders)
        return Names(centres, shared, _steps_of(np.arange(len(shared))), are_values=True)
    if geometry.is_sheet:
        return _graticule(shape, place)
    steps = value_steps(geometry, shape.places)
    if shape.curve is None:  # clumps of any size should each get a name
        return Names(points, texts, steps)
    on_curve = place(shape.at(shape.places))
    if steps.any() and not _form_a_line(points, on_curve):
        return Names(on_curve, texts, steps, are_values=True, are_ticks=True)
    return Names(points, texts, steps, are_values=True)


def _form_a_line(means: Array, on_curve: Array) -> bool:
    """Whether neighbouring means lie closer to each other than to the fit, as in a smooth table."""
    steps = np.linalg.norm(np.diff(means, axis=0), axis=1)
    return bool(np.median(steps) < np.median(np.linalg.norm(means - on_curve, axis=1)) / 2)


def value_steps(geometry: Geometry, places: Array) -> Array:
    """For each of these values, its turn to be named: 0 for the first."""
    if geometry.winds_again and len(places) <= _MOST_ROUND_A_CLOCK:
        return np.zeros(len(places))  # every tenth alone could pass for an order
    return _steps_of(places)


def _brief(name: str) -> str:
    return f"{float(name):.4g}" if "." in name and is_number(name) else name


def _listed(texts: list[str], is_member: Array) -> str:
    first, second, *others = (texts[at] for at in np.flatnonzero(is_member))
    return f"{first}, {second}, …" if others else f"{first}, {second}"


def _remainders(shape: ShownShape) -> Array | None:
    """A code for each value, if values a period apart lie together in this picture."""
    period = shape.remainders_of
    if period is None or shape.geometry.is_sheet:
        return None
    turns = (shape.places - shape.places.min()) / period
    codes = np.unique((turns * _PARTS_OF_A_TURN).round() % _PARTS_OF_A_TURN, return_inverse=True)[1]
    return codes if np.bincount(codes).min() >= _FEWEST_ROUNDS else None


def _steps_of(places: Array) -> Array:
    """For each value, how fine a step it takes to reach it: 0 for the roundest."""
    if len(places) <= _FEW_VALUES:
        return np.zeros(len(places))
    gap = np.median(np.diff(np.sort(places)))
    if gap and not np.isclose(100 * 10 ** np.ceil(np.log10(gap)) / gap % 1, (0, 1)).any():
        places = (places - places.min()) / gap  # in steps of 6, say, 50 is no value but 60 is
    low, high = places.min(), places.max()
    finest = 100.0 ** np.floor(np.log10(np.ptp(places) / len(places)) / 2)
    sizes = finest * np.outer(100.0 ** np.arange(4), _ROUND_STEPS).ravel()
    sizes = sizes[(sizes * (_FIRST_STEP_NAMES - 2) <= high - low)]
    sizes = sizes[sizes * len(places) >= high - low]
    steps = np.full(len(places), len(sizes))
    for step, size in reversed(list(enumerate(sizes[::-1]))):
        multiples = size * np.arange(np.ceil(low / size), high // size + 1)
        steps[np.abs(places - multiples[:, None]).argmin(1)] = step
    steps[[places.argmin(), places.argmax()]] = 0
    return steps


def _graticule(shape: ShownShape, place: Placing) -> Names:
    """Each line of a sheet's net is named at one end, as on a map."""
    if shape.curve is None:
        return Names(np.zeros((0, 3)), [], np.zeros(0))
    starts: dict[str, Array] = {}
    for which, level, strand in net_on(shape.places):
        part = shape.value_axis.variable.numbers[which]
        starts.setdefault(f"{palette.shortened(part.name, 12)} {part.spelt(level)}", strand[0])
    points = place(shape.at(np.reshape([*starts.values()], (-1, 2))))
    return Names(points, [*starts], np.zeros(len(starts)), are_values=True, are_ticks=True)


def with_row_names(study: Study, scene: Scene) -> Scene:
    """Words are named in any crowd. Sentences, and rows behind a shape, are named close up."""
    texts, ranks, are_words = _row_texts(study)
    if texts is None or scene.thumbnails or scene.points is not scene.base:
        return scene
    ranks = ranks[scene.rows]
    ranks[scene.selected] = -1
    is_main = are_words and scene.beads is None
    most = np.inf if is_main else _MOST_WITH_SENTENCES
    names = Names(scene.points, texts, ranks, scene.rows, most_in_view=most)
    return replace(scene, names=(*scene.names, names))


@recent(costly=False)
def _row_texts(study: Study) -> tuple[Array | None, Array, bool]:
    """Each row's text, its turn to be named, and whether the texts are mostly single words."""
    rows = study.rows
    texts = rows.texts if rows.inputs is None else rows.columns.get(TOKEN)
    if texts is None or texts.dtype != object or study.description.takes_images:
        return None, np.zeros(0), False
    sample = texts[:: 1 + len(texts) // _MOST_SAMPLED]
    are_words = bool(np.median([len(text) for text in sample]) <= _LONGEST_WORD)
    ranks = np.random.default_rng(0).permutation(len(texts))
    if are_words and len(texts) <= _LARGEST_VOCABULARY:  # whole words say more than stray bytes
        ranks += len(texts) * np.array([not text.strip().isalnum() for text in texts])
    return texts, ranks, are_words
