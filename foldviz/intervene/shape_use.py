"""Whether the model uses a shape: the result of the test, its verdict, and what it says."""

import math
from enum import Enum, auto

from foldviz.core.results import Result
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import value

USED = "used"
PARTLY_USED = "partly used"
UNUSED = "not used here"
CONFOUNDED = "confounded"
INCONCLUSIVE = "inconclusive"
UNFOLLOWED = "not followed"

SHAPE = "the whole shape"
SMOOTH = "its smooth part"
OFFSETS = "the values' own offsets"
STEADY = "its steady part"
LINE = "the best line"
RANDOM = "a random shape"
SWAP = "the whole layer"

# Shares of the real effect.
MOST = 0.5  # from here, a steered row is nearer to its donor than to itself
_SLIGHT = 0.05  # a steer stirs any layer about this much, whatever is read from it
_LEAST_REACH = 2 * _SLIGHT  # of a whole layer, or no part of it could be told from that
_LITTLE = 0.2  # of what could be recovered: an interval that reaches past this may hide a use
# Of what the whole shape recovers. Real layers are noisy along the shape itself, so the steady part
# of one that is read keeps only from about a half up; but that of a correlate, next to nothing.
_OWN_SHARE = 1 / 3


@value("ShapeUse")
class ShapeUse(Result):
    """`effects` gives, for each way to move the `tried` rows, the share of the real effect that it
    recovers; `effect` is the whole shape's. Each row's donor was `matched` on those labels.
    Among rows that match on its `rivals`, little or no real effect was seen. By luck, the smooth
    part of a mere lookup table could recover `lookup_luck` of what the whole does.

    `rates` gives how often a moved row gave its donor's very answer, of the `rows` where that is
    another answer. A result saved by release 0.3 has only those, and its `effects` are None.
    """

    layer: str
    feature: str
    verdict: str
    tried: int
    rows: int
    rates: dict[str, Estimate]
    effect: float = math.nan
    effects: dict[str, Estimate] | None = None
    matched: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    lookup_luck: float = 0.0

    @property
    def shares(self) -> dict[str, Estimate]:
        """What its verdict rests on."""
        return self.rates if self.effects is None else self.effects


class Ground(Enum):
    """Why a shape gets its verdict."""

    UNREACHED = auto()
    NO_BETTER_THAN_RANDOM = auto()
    TOO_UNCERTAIN = auto()
    OFFSETS_ALONE = auto()
    CORRELATE = auto()
    PERHAPS_OFFSETS = auto()
    PERHAPS_CORRELATE = auto()
    SOME = auto()
    MOST = auto()


_VERDICTS = {
    Ground.UNREACHED: INCONCLUSIVE,
    Ground.NO_BETTER_THAN_RANDOM: UNUSED,
    Ground.TOO_UNCERTAIN: INCONCLUSIVE,
    Ground.OFFSETS_ALONE: UNUSED,
    Ground.CORRELATE: CONFOUNDED,
    Ground.PERHAPS_OFFSETS: INCONCLUSIVE,
    Ground.PERHAPS_CORRELATE: INCONCLUSIVE,
    Ground.SOME: PARTLY_USED,
    Ground.MOST: USED,
}


def verdict_of(effects: dict[str, Estimate], lookup_luck: float = 0.0) -> str:
    return _VERDICTS[ground_of(effects, lookup_luck)]


def ground_of(effects: dict[str, Estimate], lookup_luck: float) -> Ground:
    """The shape must beat three rivals: a random shape, a lookup table and a correlate. An interval
    that could not be measured is NaN, and so shows nothing."""
    whole = effects[SHAPE]
    smooth = effects.get(SMOOTH, whole)
    steady = effects.get(STEADY, whole)
    if not effects[SWAP].low > _LEAST_REACH:
        return Ground.UNREACHED
    if not whole.low > _SLIGHT + _chance(effects):
        is_small = whole.high < _LITTLE * effects[SWAP].value + _chance(effects)
        return Ground.NO_BETTER_THAN_RANDOM if is_small else Ground.TOO_UNCERTAIN
    beats_lookup = smooth.low > _SLIGHT and smooth.value > lookup_luck * whole.value
    # A smooth part that drives the answer far the wrong way is read, and badly fitted.
    if not beats_lookup and -MOST * whole.value < smooth.high < _LITTLE * whole.value:
        return Ground.OFFSETS_ALONE
    if steady.value < _OWN_SHARE * whole.value:
        return Ground.CORRELATE
    if not beats_lookup:
        return Ground.PERHAPS_OFFSETS
    if STEADY in effects and steady.low < _OWN_SHARE * whole.value:
        return Ground.PERHAPS_CORRELATE
    return Ground.MOST if whole.low > MOST else Ground.SOME


def _chance(effects: dict[str, Estimate]) -> float:
    """A change that merely wrecks the answer recovers up to half of the effect."""
    return min(abs(effects[RANDOM].value), MOST)
