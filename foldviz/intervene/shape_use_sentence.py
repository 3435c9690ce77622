"""What a shape's use test says, in words."""

from foldviz.core.scoring.scores import Estimate
from foldviz.intervene.shape_use import (
    CONFOUNDED,
    LINE,
    MOST,
    OFFSETS,
    PARTLY_USED,
    RANDOM,
    SHAPE,
    SMOOTH,
    STEADY,
    SWAP,
    UNFOLLOWED,
    UNUSED,
    USED,
    Ground,
    ShapeUse,
    ground_of,
    verdict_of,
)

_MOST_NAMED = 4  # labels in a sentence; the result lists them all


def shape_use_sentence(use: ShapeUse) -> str:
    effects = use.effects
    if effects is None:
        return _of_rates(use)
    if use.verdict == UNFOLLOWED:
        return (
            f"The model's answer was not seen to follow {use.feature} in {use.tried} held-out "
            "rows, so there is no effect for a steer to recover."
        )
    if not effects:
        return (
            f"The test is inconclusive: {use.tried} held-out rows are too few to tell whether the "
            f"model's answer follows {use.feature}."
        )
    if use.rivals:
        return (
            f"The answer goes with {use.feature}, but little or none of that was seen among rows "
            f"that match on {_listed(use.rivals)}. So the model may be reading only what goes with "
            "it."
        )
    recovers = f"recovers {_share(effects[SHAPE])} of the real effect in {use.tried} rows"
    if use.verdict == CONFOUNDED:
        said = (
            f"Steering {use.feature} at {use.layer} {recovers}, but the model may be reading "
            "something that only goes with it."
        )
        if verdict_of(effects, use.lookup_luck) == CONFOUNDED:
            said += (
                " Without the directions in which rows of one value vary widely, the steer "
                f"recovers {_share(effects[STEADY])}."
            )
        return said
    if ground_of(effects, use.lookup_luck) == Ground.UNREACHED:
        return (
            f"The test of {use.feature} is inconclusive at {use.layer}: even swapping the whole "
            f"layer recovers {_share(effects[SWAP])} of the real effect."
        )
    said = f"{_finding(use, effects)} A steer {recovers}"
    if SMOOTH in effects:
        said += (
            f": its smooth part alone {_share(effects[SMOOTH])}, and the values' own offsets "
            f"{effects[OFFSETS].value:z.0%}"
        )
    return f"{said}. {_controls(effects)}"


def _finding(use: ShapeUse, effects: dict[str, Estimate]) -> str:
    shape = f"the shape of {use.feature} at {use.layer}"
    match ground_of(effects, use.lookup_luck):
        case Ground.MOST:
            return f"The model uses {shape}."
        case Ground.SOME if effects[SHAPE].high > MOST:
            return f"The model uses {shape}, at least in part."
        case Ground.SOME:
            return f"The model partly uses {shape}."
        case Ground.OFFSETS_ALONE:
            return f"The model reads each value's own code, but was not seen to use {shape}."
        case Ground.NO_BETTER_THAN_RANDOM:
            return f"The model was not seen to use {shape}."
        case Ground.PERHAPS_OFFSETS:
            return f"It is inconclusive whether the model uses {shape}, or a code for each value."
        case Ground.PERHAPS_CORRELATE:
            return f"It is inconclusive whether the model uses {shape}, or what goes with it."
        case _:
            return f"It is inconclusive whether the model uses {shape}."


def _controls(shares: dict[str, Estimate]) -> str:
    line, random, swap = (shares[name].value for name in (LINE, RANDOM, SWAP))
    return (
        f"The best line gives {line:z.0%}, a random shape {random:z.0%}, and swapping the whole "
        f"layer {swap:z.0%}."
    )


def _share(share: Estimate) -> str:
    return f"{share.value:z.0%} [{share.low:z.0%}, {share.high:z.0%}]"


def _listed(names: tuple[str, ...]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{len(names)} other labels"
    *earlier, last = names
    return f"{', '.join(earlier)} and {last}" if earlier else last


def _of_rates(use: ShapeUse) -> str:
    """For a saved result that was judged by the likeliest answer alone."""
    if use.verdict == UNFOLLOWED:
        return (
            f"The model's likeliest answer hardly follows {use.feature} in these rows: another "
            f"value changes it in {use.rows} of {use.tried}. So steering can show little here."
        )
    if use.verdict == CONFOUNDED:
        return (
            f"Steering {use.feature} at {use.layer} moves the answer, but the model may be reading "
            "something that only goes with it."
        )
    said = {USED: "uses", PARTLY_USED: "partly uses", UNUSED: "was not seen to use"}[use.verdict]
    shape = use.rates[SHAPE]
    return (
        f"The model {said} the shape of {use.feature} at {use.layer}. Steered along all of it, "
        f"{shape.value:.0%} of {use.rows} rows [{shape.low:.0%}, {shape.high:.0%}] answer as a "
        f"real row with the target value does. {_controls(use.rates)}"
    )
