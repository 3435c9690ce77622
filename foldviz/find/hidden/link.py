"""The link: each class is a closed loop, and the nearer loop tells the label."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import Array, value
from foldviz.find.hidden.criteria import CRITERIA
from foldviz.find.hidden.fits import Fit, best, passing, scored
from foldviz.find.hidden.proposals import Proposals, leading
from foldviz.find.hidden.rivals import reads_as_well
from foldviz.find.hidden.shape import Placing
from foldviz.find.hidden.shell import Shell
from foldviz.find.hidden.sought import SoughtShape
from foldviz.find.hidden.subspaces import mean_axis, with_third_axis
from foldviz.numerics.frames import Subspace
from foldviz.numerics.linking import Linking, link_score, measure_link
from foldviz.numerics.loops import (
    STIFFEST,
    Loop,
    fewest_harmonics,
    fit_loop,
    flaw,
    nearest,
    smoothed,
)
from foldviz.numerics.meshes import Mesh, tube
from foldviz.numerics.neighbours import largest_pieces
from foldviz.numerics.probes.sample import Sample

_ROUNDS = 12  # at most, of turning the axes toward the loops; few rows need so many
_STALLED = 0.98  # of their thickness; if two rounds leave more, the turning stops
_MOST_POINTS = 1500  # of a class, to fit its curve to in each round; more would only be slower
_RIDGE = 1e-3  # of a whitened variance, so that axes can be solved for with few rows
_AJAR = 3  # in thicknesses, a hole that turning the axes may yet open


@value("link")
class Link(SoughtShape):
    """`loops` are the absent and the present class's, even where `linking` declines them."""

    name = "link"
    precedence = 1
    is_fitted_last = True
    figures = ("loops", "link")
    number: int | None
    linking: Linking = field(compare=False, repr=False)
    loops: tuple[Loop, ...] = field(compare=False, repr=False)

    def score(self, coordinates: Array) -> Array:
        return link_score(coordinates, self.loops) if self.loops else 0 * coordinates[:, 0]

    def placed(self, space: Subspace, scale: float) -> Link:
        linking = replace(
            self.linking, loops=tuple(loop.scaled(1 / scale) for loop in self.linking.loops)
        )
        loops = tuple(loop.scaled(1 / scale) for loop in self.loops)
        return replace(self, space=space, linking=linking, loops=loops)

    @classmethod
    def fit(cls, sample: Sample, proposals: Proposals) -> list[Fit]:
        floor = max(CRITERIA.weakest, proposals.level - CRITERIA.far_behind)
        gradients = proposals.gradients
        unshadowed = (fit for fit in passing(proposals.rivals) if not fit.shape.can_be_a_shadow)
        is_settled = any(
            fit.validation_auc >= proposals.level - CRITERIA.tolerance for fit in unshadowed
        )
        if sample.x.shape[1] < 3 or proposals.best_auc <= floor or is_settled:
            return []
        # The simplest link is an XOR in one plane, with its loops set apart along a third axis.
        corners = [fit for fit in passing(proposals.rivals) if fit.shape.harmonic == 2]
        planes = leading(
            [fit for fit in corners if fit.validation_auc > floor], 2, 1
        ) or proposals.leading(2, 1, floor)
        offset = [axes for plane in planes for axes in with_third_axis(sample, plane)]
        if proposals.linear_auc > AUC.blind:
            offset += [np.column_stack([plane, mean_axis(sample)]) for plane in planes]
        read_by_model = [] if gradients is None else [gradients[:, :3]]
        return first_link(sample, [*read_by_model, *offset, *proposals.leading(3, 2, floor)])

    @classmethod
    def contest(cls, fits: list[Fit], sample: Sample, proposals: Proposals) -> list[Fit]:
        """A link yields to a shape that cannot be a shadow, since a ring's long clusters can be
        strung on two loops. But loops that fail only the finer checks may still be a link, so they
        rule out the simpler shapes that could be its shadow."""
        rivals = [fit for fit in passing(fits) if fit.shape.must_match_free_probe]
        if any(not fit.shape.can_be_a_shadow for fit in rivals) or _are_nested(rivals, sample):
            objection = "another shape accounts for its loops"
            return [fit.objected(objection) if isinstance(fit.shape, Link) else fit for fit in fits]
        links = [fit for fit in fits if isinstance(fit.shape, Link)]
        if not rivals or passing(links) or not _may_cast_shadow(links, rivals, sample):
            return fits
        objection = "it may be the shadow of two curves that pass each other"
        return [fit.objected(objection) if fit.shape.must_match_free_probe else fit for fit in fits]

    @classmethod
    def planted(cls, labels: Array, rng: np.random.Generator, turns: int = 0) -> Array:
        angle = rng.uniform(0, 2 * np.pi, len(labels))
        return on_torus(angle, (turns or 3) * angle + np.pi * labels, 1.3, 0.55, 0.8)

    def __str__(self) -> str:
        return f"link, linking number {self.number}"

    @property
    def phrase(self) -> str:
        linked = f"two linked loops (linking number {self.number})"
        return linked if self.number else "two unlinked loops"

    @property
    def linking_number(self) -> int | None:
        return self.number

    def meshes(self, place: Placing) -> tuple[Mesh, ...]:
        return loop_tubes(self.loops, place)


def _are_nested(fits: list[Fit], sample: Sample) -> bool:
    """Whether unlinked loops fail to beat a shell, as when one lies flat within the other."""
    unlinked = [fit for fit in fits if fit.shape.linking_number == 0]
    shells = [fit for fit in fits if isinstance(fit.shape, Shell)]
    if not unlinked or not shells:
        return False
    return best(shells).validation_auc >= best(unlinked).validation_auc - CRITERIA.tie


def _may_cast_shadow(links: list[Fit], rivals: list[Fit], sample: Sample) -> bool:
    """Whether two loops read as well as the best rival, or an XOR fails in their axes."""
    looped = [fit for fit in links if isinstance(fit.shape, Link) and fit.shape.linking.loops]
    if looped and reads_as_well(best(looped), best(rivals), sample, CRITERIA.tie):
        return True
    simplest = min(rivals, key=lambda fit: (fit.shape.precedence, -fit.validation_auc))
    if simplest.shape.harmonic != 2:
        return False
    return any(_joins_quadrants(simplest.axes, link.axes, sample) for link in links)


def _joins_quadrants(plane: Array, triple: Array, sample: Sample) -> bool:
    """Each class of an XOR is in two pieces, which could meet only through the other class.
    If the third axis lets both classes join up, they are two curves seen from one side."""
    plane = np.linalg.qr(plane)[0]
    triple = np.linalg.qr(triple)[0]
    third = np.linalg.svd(triple - plane @ (plane.T @ triple), full_matrices=False)[0][:, :1]
    points = sample.x[sample.seen] @ np.column_stack([plane, third])
    shares = largest_pieces(points / (points.std(0) + 1e-12), sample.y[sample.seen])
    return min(shares) > CRITERIA.one_piece


def loop_tubes(loops: Sequence[Loop], place: Placing) -> tuple[Mesh, ...]:
    coloured = zip(loops, palette.categories(2), strict=False)
    return tuple(tube(place(loop.vertices[::2]), 0.045, colour) for loop, colour in coloured)


def on_torus(around: Array, twist: Array, radius: float, width: float, height: float) -> Array:
    reach = radius + width * np.cos(twist)
    return np.column_stack([reach * np.cos(around), reach * np.sin(around), height * np.sin(twist)])


def first_link(
    sample: Sample, subspaces: Iterable[Array], names: tuple[str, str] = ("absent", "present")
) -> list[Fit]:
    """A fit in each subspace, until one passes."""
    links = []
    for axes in subspaces:
        links.append(_fit_in(sample, axes, names))
        if links[-1].objection is None:
            break
    return links


def _fit_in(sample: Sample, axes: Array, names: tuple[str, str]) -> Fit:
    """Turn `axes` until the loops are thinnest, then measure the link on unseen rows.

    The held-out rows play no part here; they only confirm it later.
    """
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    padding = ((0, 0), (0, 3 - axes.shape[1]))
    points = np.pad(z @ axes, padding)
    loops = []
    for side, name in enumerate(names):
        loop = fit_loop(points[y == side], roughly=True)
        if not _is_ajar(loop):  # a supple curve can kink in a blurred tube, and close its hole
            loop = smoothed(loop.vertices, points[y == side][:_MOST_POINTS], STIFFEST)
        loops.append(loop)
        if not _is_ajar(loop):
            reason = f"The class “{name}” {flaw(loop, points[y == side])}."
            return Fit(
                Link(None, Linking(None, reason), ()),
                axes,
                np.zeros(axes.shape[1]),
                AUC.chance,
                reason,
            )
    axes, points, loops = _thinnest(sample, points, loops, axes.shape[1])
    checked = np.pad(sample.x[sample.validation] @ axes, padding)
    points = np.vstack([points, checked])
    linking = measure_link(points, sample.y[sample.seen], names)
    link = Link(linking.number, linking, linking.loops or tuple(loops))
    return scored(link, sample, axes).objected(linking.reason)


def _is_ajar(loop: Loop) -> bool:
    return loop.is_thin and loop.opening > _AJAR * loop.thickness


def _thinnest(
    sample: Sample, points: Array, loops: list[Loop], size: int
) -> tuple[Array, Array, list[Loop]]:
    """The `size` axes in which the loops are thinnest, the training rows in them, and the loops.

    Axes flatter the rows that they were fitted to. So each row is placed by the axes that the
    other rows give, which least squares has in closed form.
    """
    z = sample.x[sample.train]
    y = sample.y[sample.train]
    gram = z.T @ z + _RIDGE * len(z) * np.eye(z.shape[1])
    solver = z @ np.linalg.inv(gram).astype(np.float32)
    leverage = np.einsum("ij,ij->i", solver, z)[:, None]
    clouds = [points[y == side][:_MOST_POINTS] for side in (0, 1)]
    # A supple curve would follow the error in the axes, and leave nothing to turn them by.
    harmonics = max(map(fewest_harmonics, loops, clouds, strict=True))
    thicknesses = []
    for _ in range(_ROUNDS):
        on_loop = np.empty_like(points)
        miss = np.empty(len(points))
        for side, loop in enumerate(loops):
            index, miss[y == side] = nearest(points[y == side], loop.vertices)
            on_loop[y == side] = loop.vertices[index]
        goal = np.where(miss[:, None] < 3 * np.median(miss), on_loop, points)  # strays stay put
        goal = goal[:, :size].astype(np.float32)
        axes = solver.T @ goal
        left_out = (z @ axes - leverage * goal) / (1 - leverage)
        points = np.pad(left_out, ((0, 0), (0, 3 - size)))
        clouds = [points[y == side][:_MOST_POINTS] for side in (0, 1)]
        loops = [smoothed(loops[side].vertices, clouds[side], harmonics, 2) for side in (0, 1)]
        thicknesses.append(sum(loop.thickness for loop in loops))
        if len(thicknesses) > 2 and thicknesses[-1] > _STALLED * thicknesses[-3]:
            break
    return axes, points, loops
