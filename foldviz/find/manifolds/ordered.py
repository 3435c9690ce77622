"""What a kind of manifold may ask of some means, to tell whether they are of that kind."""

from functools import cached_property

from foldviz.core.values import Array
from foldviz.find.manifolds.closure import Closure, closure_of
from foldviz.find.manifolds.criteria import MARGIN, SLIGHT
from foldviz.find.manifolds.likelihood import GROUPS, TREND
from foldviz.find.manifolds.names import CURVE, REPEATS, STEPS
from foldviz.find.manifolds.periods import DOUBTFUL, Motion
from foldviz.find.manifolds.rivals import Rivals
from foldviz.find.manifolds.shares import is_surely_more

_MAY_BEND = (
    "Its bends are no larger than the texts or groups could cause by chance. With more of them it "
    "may prove to be a curve."
)


class OrderedMeans(Rivals):
    """The `means` of values that are known to be in order."""

    @cached_property
    def closure(self) -> Closure:
        return closure_of(self)

    @property
    def path_share(self) -> Array:
        """Of all that lies in order: the trend, circles and waves."""
        moving = self.share_of(Motion.CIRCLE, Motion.WAVE, *DOUBTFUL)
        return self.shares.of(TREND) + moving

    @property
    def lookup_share(self) -> Array:
        return self.share_of(Motion.LOOKUP)

    @property
    def is_onward(self) -> bool:
        """Whether the values advance along the widest axis without turning back."""
        from scipy.optimize import isotonic_regression

        along = self.open_fit.points[:, 0]
        weights = 1 / self.variances
        rising = (isotonic_regression(way * along, weights=weights).x for way in (1, -1))
        return bool(max(weights @ one**2 for one in rising) > (1 - SLIGHT) * (weights @ along**2))

    @cached_property
    def ties(self) -> tuple[str, ...]:
        """The explanations with no path that a path fails to beat."""
        has_steps = self.stepped.held(GROUPS) > SLIGHT * self.stepped.held(*self.stepped.parts)
        could_be_lookup = self.lookup_share + self.share_of(*DOUBTFUL)
        could_be_path = self.path_share - self.share_of(*DOUBTFUL)
        rivals = {
            STEPS: has_steps and self.steps_lead > -MARGIN,
            REPEATS: could_be_lookup[0] > 0 and not is_surely_more(could_be_path, could_be_lookup),
        }
        return tuple(name for name, is_tied in rivals.items() if is_tied)

    def ties_with_a_path(self, own: Array) -> tuple[str, ...]:
        """For an explanation with no path, which holds the share `own`."""
        return () if is_surely_more(own, self.path_share) else (CURVE,)

    @property
    def doubts(self) -> tuple[str, ...]:
        """What the open fit seems to show, but shared texts or groups could have caused."""
        fit = self.open_fit
        return (_MAY_BEND,) if fit.apparent_dimensions > fit.dimensions == 1 else ()
