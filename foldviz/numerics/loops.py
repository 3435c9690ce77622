"""Fitting a closed curve to a cloud, with no labels and no known angle."""

from functools import cached_property

import numpy as np

from foldviz.core.values import Array, value
from foldviz.numerics.probes.distances import distances

VERTICES = 192  # per loop; every count in `linking.BIN_COUNTS` divides it
_MOST_POINTS = 2000  # enough for about ten a vertex; more would only slow each fit
_THIN = 20  # in thicknesses, the least length of a loop; a shorter one is a lump
_OPEN = 4.5  # in thicknesses, the narrowest hole that the points' own scatter does not fill
_ON_THE_CURVE = 0.7  # the share of points that must lie on the loop, which allows for strays
_THINNEST_STRETCH = 0.08  # of the mean density along the loop; a sparser stretch is a gap
STIFFEST = 2  # harmonics; enough for a bent circle
_STIFFNESSES = (STIFFEST, 6, 12)  # and for a few twists, and for anything else
_AS_CLOSE = 1.3  # in thicknesses; a supple curve gains this much by following mere noise
_TUBE_WIDTH = 3  # in thicknesses; nearly all of a round Gaussian tube lies within this


@value("Loop")
class Loop:
    """`vertices` (VERTICES, 3) are evenly spaced; `thickness` is the points' spread about them."""

    vertices: Array
    thickness: float

    @cached_property
    def length(self) -> float:
        return float(_edges(self.vertices).sum())

    @cached_property
    def opening(self) -> float:
        """The least distance between parts of the loop that are far apart along it."""
        steps = np.abs(np.arange(VERTICES)[:, None] - np.arange(VERTICES))
        apart_along = np.minimum(steps, VERTICES - steps) * self.length / VERTICES
        far = np.clip(14 * self.thickness, self.length / 12, self.length / 2.05)
        return float(distances(self.vertices, self.vertices)[apart_along >= far].min())

    @property
    def is_open(self) -> bool:
        return self.opening >= _OPEN * self.thickness

    @property
    def is_thin(self) -> bool:
        return self.length > _THIN * self.thickness

    def scaled(self, factor: float) -> Loop:
        return Loop(self.vertices * factor, self.thickness * factor)

    def polygon(self, corners: int) -> Array:
        return _resampled(self.vertices, corners)


def nearest(points: Array, vertices: Array) -> tuple[Array, Array]:
    """Each point's nearest vertex, and its distance from it."""
    closeness = points.astype(np.float32) @ vertices.T.astype(np.float32)
    closeness -= np.square(vertices).sum(1, dtype=np.float32) / 2
    index = closeness.argmax(1)
    return index, np.linalg.norm(points - vertices[index], axis=1)


def fit_loop(points: Array, seed: int = 0, roughly: bool = False) -> Loop:
    """Tour the cloud's clusters by the shortest route, then smooth that onto the points.

    Of several resolutions, the one whose tube has the least volume wins, kinked ones last.
    """
    rng = np.random.default_rng(seed)
    points = rng.permutation(points)[: _MOST_POINTS // 2 if roughly else _MOST_POINTS]
    counts = (12, 36) if roughly else (9, 18, 30, 48)
    loops = [
        smoothed(_shortest_tour(_cluster_centres(points, count), rng), points, count // 3)
        for count in counts
        if count == counts[0] or len(points) >= 5 * count
    ]
    return min(loops, key=lambda loop: (not loop.is_open, loop.length * loop.thickness**1.7))


def smoothed(polygon: Array, points: Array, harmonics: int, rounds: int = 4) -> Loop:
    """A Fourier curve drawn from `polygon` toward the middle of `points`, ignoring strays."""
    angles = np.linspace(0, 2 * np.pi, VERTICES, endpoint=False)[:, None] * np.arange(harmonics + 1)
    waves = np.hstack([np.cos(angles), np.sin(angles[:, 1:])])
    vertices = _resampled(polygon, VERTICES)
    for _ in range(rounds):
        index, distance = nearest(points, vertices)
        weights = 1 / (1 + (distance / (2.5 * np.median(distance) + 1e-12)) ** 4)
        # The curve's own vertices weigh in a little, which holds it across thin stretches.
        anchor = 0.05 * len(points) / VERTICES
        mass = np.bincount(index, weights, VERTICES) + anchor
        sums = np.column_stack([np.bincount(index, weights * axis, VERTICES) for axis in points.T])
        fitted = np.linalg.solve(waves.T * mass @ waves, waves.T @ (sums + anchor * vertices))
        vertices = _resampled(waves @ fitted, VERTICES)
    # 1.18 is the median distance from the middle of a round tube, in standard deviations.
    return Loop(vertices, float(np.median(nearest(points, vertices)[1]) / 1.18))


def fewest_harmonics(loop: Loop, points: Array) -> int:
    """The stiffest curve that follows `points` about as closely as `loop` does."""
    *stiff, supple = _STIFFNESSES
    for harmonics in stiff:
        if smoothed(loop.vertices, points, harmonics).thickness < _AS_CLOSE * loop.thickness:
            return harmonics
    return supple


def flaw(loop: Loop, points: Array) -> str | None:
    """Why `points` are not one closed loop with a hole, if they are not."""
    if not loop.is_thin:
        return "is a lump with no hole"
    if not loop.is_open:
        return "has no clear hole"
    index, distance = nearest(points, loop.vertices)
    close = distance < _TUBE_WIDTH * loop.thickness
    if close.mean() < _ON_THE_CURVE:
        return "does not keep to one curve"
    stretch = max(VERTICES // 20, int(np.ceil(VERTICES * 14 / close.sum())))
    counts = np.bincount(index[close], minlength=VERTICES)
    along = np.convolve(np.append(counts, counts[: stretch - 1]), np.ones(stretch), "valid")
    if along.min() < _THINNEST_STRETCH * along.mean():
        return "has a gap, so it is an arc or a chain of clumps"
    return None


def _edges(polygon: Array) -> Array:
    return np.linalg.norm(np.roll(polygon, -1, 0) - polygon, axis=1)


def _resampled(polygon: Array, count: int) -> Array:
    along = np.append(0, np.cumsum(_edges(polygon)))
    arc_lengths = np.linspace(0, along[-1], count, endpoint=False)
    return np.column_stack(
        [np.interp(arc_lengths, along, np.append(axis, axis[0])) for axis in polygon.T]
    )


def _cluster_centres(points: Array, count: int) -> Array:
    """k-means from well-spread starts. Unlike SciPy's, it drops the small clusters of strays."""
    subset = points[:600]
    apart = distances(subset, subset)
    neighbour = min(6, len(subset) - 1)
    loneliness = np.partition(apart, neighbour, axis=1)[:, neighbour]
    crowded = np.flatnonzero(loneliness <= np.quantile(loneliness, 0.85))
    chosen = []
    reach = np.full(len(crowded), np.inf)
    for _ in range(count):
        chosen.append(crowded[reach.argmax()])
        reach = np.minimum(reach, apart[chosen[-1], crowded])
    centres = subset[chosen]
    for _ in range(6):
        index, _ = nearest(points, centres)
        sizes = np.bincount(index, minlength=len(centres))
        sums = np.column_stack([np.bincount(index, axis, len(centres)) for axis in points.T])
        large = sizes >= 0.2 * len(points) / count
        centres = sums[large] / sizes[large, None]
    return centres


def _shortest_tour(stops: Array, rng: np.random.Generator) -> Array:
    """The best of a few greedy tours, each untangled by reversing stretches (2-opt)."""
    apart = distances(stops, stops)
    tours = []
    for start in rng.permutation(len(stops))[:4]:
        route = [start]
        left = np.ones(len(stops), bool)
        while len(route) < len(stops):
            left[route[-1]] = False
            route.append(np.where(left, apart[route[-1]], np.inf).argmin())
        tour = np.array(route)
        while True:
            after = np.roll(tour, -1)
            legs = apart[tour, after]
            saving = legs[:, None] + legs - apart[np.ix_(tour, tour)] - apart[np.ix_(after, after)]
            saving = np.triu(saving, 2)
            if saving.max() <= 1e-6 * legs.sum():
                break
            first, last = np.unravel_index(saving.argmax(), saving.shape)
            tour[first + 1 : last + 1] = tour[last:first:-1].copy()
        tours.append(stops[tour])
    return min(tours, key=lambda tour: _edges(tour).sum())
