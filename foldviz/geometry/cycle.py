"""Whether the class means of a many-class feature lie on a ring, and in what order."""

import calendar
from math import factorial

import numpy as np

from foldviz.data.labels import Classes
from foldviz.errors import InputError
from foldviz.geometry.frames import Frame
from foldviz.probes.basis import fixed_signs
from foldviz.probes.distances import distances
from foldviz.probes.sample import Sample
from foldviz.values import Array, value

FEWEST_CLASSES, MOST_CLASSES = 5, 400
_TRIALS = 2000


@value("ClassRing")
class ClassRing:
    """`means` are the held-out class means in `frame`, in ring `order`."""

    is_ring: bool
    order: tuple[str, ...]
    reason: str
    probability: float
    plane_share: float
    means: Array
    frame: Frame


def class_ring(sample: Sample, classes: Classes) -> ClassRing:
    """Any points have some order around their centre, so a ring must also be unlikely by chance:
    rounder than random means with the same spectrum, or in the classes' own natural order."""
    codes, count = classes.codes[sample.ids], len(classes.levels)
    if not FEWEST_CLASSES <= count <= MOST_CLASSES:
        raise InputError(
            f"This looks at the means of a column of {FEWEST_CLASSES} to {MOST_CLASSES} "
            f"classes, and this one has {count}."
        )
    if any(len(set(codes[part]) - {-1}) < count for part in (sample.seen, sample.test)):
        raise InputError("Every class needs both training and held-out rows.")

    def means(part: slice) -> Array:
        return np.array([sample.x[part][codes[part] == at].mean(0) for at in range(count)])

    seen, unseen = means(sample.seen), means(sample.test)
    _, sizes, axes = np.linalg.svd(seen - seen.mean(0), full_matrices=False)
    read = axes[:3].T * fixed_signs(axes[:3].T)
    frame = Frame(
        seen.mean(0), read, tuple(f"class means, PC{at + 1}" for at in range(read.shape[1]))
    )
    sizes = np.append(sizes, 0)
    places = np.pad((seen - seen.mean(0)) @ read, ((0, 0), (0, 2)))[:, :2]
    checked = np.pad((unseen - unseen.mean(0)) @ read, ((0, 0), (0, 3)))[:, :3]
    natural = _natural_order(classes, codes, sample.ids)
    order = _canonical(_around(places), natural)
    share = float(np.sum(sizes[:2] ** 2) / (np.sum(sizes**2) + 1e-30))

    random = np.random.default_rng(0).standard_normal((_TRIALS, count, 2))
    unevenness = _unevenness(random - random.mean(1, keepdims=True))
    probability = (1 + int(np.sum(unevenness <= _unevenness(checked[None, :, :2])))) / (1 + _TRIALS)
    in_order = order == natural
    if in_order:
        probability = min(probability, 2 / factorial(min(count, 20) - 1))
    apart = distances(seen - seen.mean(0), seen - seen.mean(0)) * (1 - np.eye(count))
    radii = np.linalg.norm(places / (places.std(0) + 1e-30), axis=1)
    if sizes[1] < 0.25 * sizes[0]:
        reason = "they lie along a line"
    elif radii.min() < 0.25 * radii.mean():
        reason = "some lie near the middle"
    elif apart[order, np.roll(order, 1)].max() > np.quantile(apart[apart > 0], 0.75):
        reason = "they lie along an arc whose ends do not meet"
    elif _canonical(_around(checked[:, :2]), natural) != order:
        reason = "their order changes on held-out rows"
    elif probability > 0.02:
        reason = "random points often look as round"
    else:
        reason = ""
    found = "in their natural order" if in_order else "more evenly than chance would place them"
    return ClassRing(
        not reason,
        tuple(classes.levels[at] for at in order),
        reason or found,
        float(probability),
        share,
        checked[order],
        frame,
    )


def _around(places: Array) -> list[int]:
    return np.argsort(np.arctan2(places[:, 1], places[:, 0])).tolist()


def _canonical(order: list[int], natural: list[int]) -> list[int]:
    """The same cycle, starting and turning as the natural order does."""
    start = order.index(natural[0])
    order = order[start:] + order[:start]
    backwards = natural.index(order[1]) > natural.index(order[-1])
    return order[:1] + order[:0:-1] if backwards else order


def _natural_order(classes: Classes, codes: Array, ids: Array) -> list[int]:
    """Numeric, by the calendar, or else as the classes first appear in the table."""
    everyone = range(len(classes.levels))
    if classes.numbers is not None:
        return list(everyone)
    for names in (calendar.day_abbr, calendar.month_abbr):
        stems = [name.casefold() for name in names]
        if all(level[:3].casefold() in stems for level in classes.levels):
            return sorted(everyone, key=lambda at: stems.index(classes.levels[at][:3].casefold()))  # noqa: B023
    return sorted(everyone, key=lambda at: ids[codes == at].min())


def _unevenness(places: Array) -> Array:
    """For each (points, 2) set, whitened, how far it is from a regular polygon."""
    white = np.linalg.svd(places, full_matrices=False)[0]
    points = white[..., 0] + 1j * white[..., 1]
    points = np.take_along_axis(points, np.argsort(np.angle(points), axis=1), axis=1)
    corners = np.exp(-2j * np.pi * np.arange(places.shape[1]) / places.shape[1])
    return 1 - np.abs(points @ corners) ** 2 / (2 * places.shape[1])
