"""The model's outputs under a view's patch, as bars that the window and the web page both draw."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.intervene.single import Patched
from foldviz.intervene.value_axis import IN_THE_TABLE
from foldviz.models.outputs import centred
from foldviz.questions.answers import steered
from foldviz.questions.base_study import target_logit
from foldviz.questions.store import recent
from foldviz.questions.views import intervention_of, patched_outputs
from foldviz.study import Study
from foldviz.view import SELECTED, View

_MOST_BARS = 9  # outputs listed; few enough to take in at a glance while the slider moves
_MOST_SAMPLED = 5000  # rows; a sample is enough for the quantiles that scale each bar


@dataclass(frozen=True)
class Bar:
    """A bar runs from `origin` to `after`, with a tick at `before`; all lie between 0 and 1.
    `is_yes` is the answer that it shows, or None if it shows an amount."""

    name: str
    before: float
    after: float
    figures: tuple[str, str]
    origin: float = 0.0
    is_yes: bool | None = None


@dataclass(frozen=True)
class Readout:
    """`columns` head each bar's two figures."""

    heading: str = ""
    columns: tuple[str, str] = ("", "")
    bars: tuple[Bar, ...] = ()
    followed: str = ""


def readout(study: Study, view: View) -> Readout:
    if view.intervention.is_steer:
        return _steered(study, view)
    target = target_logit(study, view.feature, view.output)
    patched = patched_outputs(study, view)
    bars = _of_outputs(study, patched, target.name if target else "")
    if view.patch.scope == SELECTED and len(patched.rows) < len(view.selection):
        bars = replace(
            bars, heading=f"Mean of {len(patched.rows):,} of the {len(view.selection):,} rows."
        )
    if target is None and view.feature:
        return replace(bars, heading=f"{bars.heading} No output is named {view.feature}.")
    return bars


def _steered(study: Study, view: View) -> Readout:
    steer = steered(study, intervention_of(study, view))
    patched = replace(steer.patched, likeliest=steer.likeliest if steer.compete else ())
    target = target_logit(study, steer.feature, view.output)
    most_moved = "" if steer.compete else steer.likeliest[0].name
    bars = _of_outputs(study, patched, target.name if target else most_moved)
    start = "Guessed to be" if steer.own_is_estimate else "From"
    said = (
        f"{start} {palette.shortened(steer.own[0], 16)}"
        if len(steer.rows) == 1
        else bars.heading[:-1]
    )
    if len(steer.rows) > 1 and steer.compete and view.patch.setting:
        changed = np.mean(np.not_equal(steer.top, steer.top_before))
        said = f"{changed:.0%} of {len(steer.rows):,} rows change their answer"
    if steer.reach != IN_THE_TABLE:
        said += f". τ is {steer.reach}"
    return replace(bars, heading=f"{said}.")


def _of_outputs(study: Study, patched: Patched, followed: str) -> Readout:
    description = study.description
    count = len(patched.rows)
    about = f"Mean of {count:,} rows." if count > 1 else "One row."
    if patched.likeliest:
        highest = max(max(answer.before, answer.after) for answer in patched.likeliest)
        reach = 1 if highest > 0.5 else 0.5  # the probability that fills a bar
        listed = tuple(
            Bar(
                answer.name,
                answer.before / reach,
                answer.after / reach,
                (f"{answer.before:.0%}", f"{answer.after:.0%}"),
            )
            for answer in patched.likeliest
        )
        return Readout(
            f"Probability, over {count:,} rows." if count > 1 else "Probability.",
            ("was", "now"),
            listed,
        )
    names = description.outputs
    answers = _yes_or_no(study)
    sides = [centred(outputs, description.exclusive) for outputs in (patched.before, patched.after)]
    old, new = (outputs.mean(0) for outputs in sides)
    low, high = _ranges(study)
    was, now = (description.verdicts(outputs).mean(0) for outputs in sides)

    def bar(at: int) -> Bar:
        ends = np.array([old[at], new[at]])
        name = names[at]
        if name not in answers:
            first, last = np.interp(ends, (low[at], high[at]), (0, 1)).tolist()
            return Bar(name, first, last, (f"{new[at]:z.3g}", ""))
        logit = f"{new[at]:+z.1f}"
        if count > 1:
            return Bar(name, float(was[at]), float(now[at]), (logit, f"{now[at]:.0%}"), 0, True)
        reach = max(-low[at], high[at])
        first, last = np.interp(ends, (-reach, reach), (0, 1)).tolist()
        return Bar(name, first, last, (logit, "yes" if now[at] else "no"), 0.5, bool(now[at]))

    chosen = sorted(range(len(names)), key=lambda at: (names[at] != followed, -now[at], -new[at]))
    ordered = sorted(chosen[:_MOST_BARS], key=lambda at: (names[at] != followed, at))
    columns = ("logit", "yes" if count > 1 else "says") if answers else ("output", "")
    return Readout(about, columns, tuple(map(bar, ordered)), followed)


@recent(costly=False)
def _ranges(study: Study) -> Array:
    """Each bar has its output's own scale, so that a large one dwarfs no other."""
    outputs = study.network.outputs()[:: 1 + len(study.rows) // _MOST_SAMPLED]
    return np.quantile(centred(outputs, study.description.exclusive), [0.01, 0.99], axis=0)


def _yes_or_no(study: Study) -> set[str]:
    """The outputs that are known to be answers. Any other may be a regression's number."""
    if study.description.exclusive:
        return set(study.description.outputs)
    binary = (feature.name for feature in study.rows.features if isinstance(feature, Binary))
    return {target.name for name in binary if (target := target_logit(study, name))}
