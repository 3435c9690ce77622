"""The model's outputs under a view's patch, as bars that the window and the web page both draw."""

from dataclasses import dataclass, replace

import numpy as np

from foldviz.core import palette
from foldviz.core.intervention import ANGLE, POINT
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.quantities.unit import rounded
from foldviz.core.values import Array
from foldviz.core.variables.binary import Binary
from foldviz.core.variables.numeric import Numeric
from foldviz.intervene.answers import answer_text
from foldviz.intervene.single import Patched
from foldviz.intervene.value_axis import IN_THE_TABLE
from foldviz.models.outputs import centred, standardised_outputs
from foldviz.questions.answers import steered
from foldviz.questions.base_study import target_logit
from foldviz.questions.moves import real_range
from foldviz.questions.store import recent
from foldviz.questions.views import intervention_of, patched_outputs
from foldviz.study import Study
from foldviz.view import SELECTED, View

_MOST_BARS = 9  # outputs listed; few enough to take in at a glance while the slider moves
_MOST_SAMPLED = 5000  # rows; a sample is enough for the quantiles that scale each bar
_NOTABLE_SHARE = 0.2  # of the rows; another output that changes in so many is worth a sentence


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
    """`columns` head each bar's two figures. `change` is the answer before and after, in brief."""

    heading: str = ""
    columns: tuple[str, str] = ("", "")
    bars: tuple[Bar, ...] = ()
    followed: str = ""
    change: str = ""


def readout(study: Study, view: View) -> Readout:
    if view.intervention.is_steer:
        return _steered(study, view)
    target = target_logit(study, view.feature, view.output)
    patched = patched_outputs(study, view)
    bars = _of_patched(study, patched, target.name if target else "", bool(view.patch.setting))
    said = [bars.heading]
    if view.patch.scope == SELECTED and len(patched.rows) < len(view.selection):
        said = [f"From {len(patched.rows):,} of the {len(view.selection):,} rows."]
    if target is None and view.feature:
        said.append(f"No output is named {view.feature}.")
    if view.patch.setting:
        said += _side_effect(study, patched, bars.followed)
        said += _beyond_the_data(study, view)
    return replace(bars, heading=" ".join(said))


def _side_effect(study: Study, patched: Patched, followed: str) -> list[str]:
    """An axis may carry a second feature, whose output then moves with τ too."""
    description = study.description
    if description.exclusive or not followed:
        return []
    flips = description.verdicts(patched.before) != description.verdicts(patched.after)
    shares = dict(zip(description.outputs, flips.mean(0).tolist(), strict=True))
    other = max(sorted(yes_or_no(study) - {followed}), key=shares.__getitem__, default=None)
    if other is None or shares[other] < _NOTABLE_SHARE:
        return []
    how_often = f" in {shares[other]:.0%} of them" if len(patched.rows) > 1 else ""
    return [f"This move also flips {palette.shortened(other, 20)}{how_often}."]


def _beyond_the_data(study: Study, view: View) -> list[str]:
    intervention = intervention_of(study, view)
    if intervention.kind in (POINT, ANGLE):  # a point has no one τ, and an angle has no ends
        return []
    low, high = real_range(study, intervention)
    if low <= intervention.setting[0] <= high:
        return []
    ends = " to ".join(palette.number_text(end, 10 * (high - low)) for end in (low, high))
    return [f"τ is outside the data ({ends}), so outputs may be extreme."]


def _steered(study: Study, view: View) -> Readout:
    steer = steered(study, intervention_of(study, view))
    is_on = bool(view.patch.setting)
    patched = replace(steer.patched, likeliest=steer.likeliest if steer.compete else ())
    target = target_logit(study, steer.feature, view.output)
    most_moved = "" if steer.compete else steer.likeliest[0].name
    bars = _of_patched(study, patched, target.name if target else most_moved, is_on)
    said = bars.heading
    if len(steer.rows) == 1:
        own, goal = (palette.shortened(values[0], 20) for values in (steer.own, steer.target))
        guess = " (a guess)" if steer.own_is_estimate else ""
        name = palette.shortened(steer.feature, 20)
        said = f"{name}: {own}{guess} → {goal}." if is_on else f"{name} is {own}{guess}."
        if steer.compete:
            bars = replace(bars, change=_answer_change(steer.top_before[0], steer.top[0], is_on))
    elif steer.compete and is_on:
        changed = np.mean(np.not_equal(steer.top, steer.top_before))
        bars = replace(bars, change=f"{changed:.0%} change their answer")
    if steer.reach != IN_THE_TABLE:
        said += f" That is {steer.reach}." if len(steer.rows) == 1 else f" τ is {steer.reach}."
    return replace(bars, heading=said)


def _answer_change(before: str, after: str, is_on: bool) -> str:
    texts = map(answer_text, (before, after))
    old, new = (f"“{text}”" if text[:1].isalpha() else text for text in texts)
    if not is_on:
        return f"Answer: {old}"
    return f"Answer: still {old}" if before == after else f"Answer: {old} → {new}"


def _of_patched(study: Study, patched: Patched, followed: str, is_on: bool) -> Readout:
    if patched.by_row:
        return _of_rows(patched, is_on)
    if patched.likeliest:
        return _of_likeliest(patched, is_on)
    return _of_outputs(study, patched, followed, is_on)


def _of_rows(patched: Patched, is_on: bool) -> Readout:
    bars = []
    for answer in patched.by_row:
        old, new = (answer_text(name) for name in (answer.before, answer.after))
        name = f"row {answer.row}:  {old} → {new}" if is_on else f"row {answer.row}:  {new}"
        was, now = answer.probabilities
        bars.append(Bar(name, was, now, (f"{now:.0%}", "")))
    count = len(patched.rows)
    said = f"Each row has its own answer. A few of the {count:,}, and how sure the model is:"
    return Readout(said, bars=tuple(bars))


def _of_likeliest(patched: Patched, is_on: bool) -> Readout:
    count = len(patched.rows)
    highest = max(max(answer.before, answer.after) for answer in patched.likeliest)
    reach = 1 if highest > 0.5 else 0.5  # the probability that fills a bar
    bars = tuple(
        Bar(
            answer.name,
            answer.before / reach,
            answer.after / reach,
            (f"{answer.before:.0%}", f"{answer.after:.0%}"),
        )
        for answer in patched.likeliest
    )
    if count > 1:
        return Readout(f"Probability, over {count:,} rows.", ("was", "now"), bars)
    former = max(patched.likeliest, key=lambda answer: answer.before)
    change = _answer_change(former.name, patched.likeliest[0].name, is_on)
    return Readout("Probability.", ("was", "now"), bars, change=change)


def _of_outputs(study: Study, patched: Patched, followed: str, is_on: bool) -> Readout:
    description = study.description
    count = len(patched.rows)
    names = description.outputs
    answers = yes_or_no(study)
    probed_numbers = standardised_outputs(description, study.rows)
    sides = [centred(outputs, description.exclusive) for outputs in (patched.before, patched.after)]
    old, new = (outputs.mean(0) for outputs in sides)
    low, high = _ranges(study)
    was, now = (description.verdicts(outputs).mean(0) for outputs in sides)

    def amount(at: int, output: float) -> str:
        feature = probed_numbers.get(names[at])
        return f"{output:z.3g}" if feature is None else _in_own_unit(feature, output)

    def verdict(share: float) -> str:
        if count > 1:
            return f"{share:.0%}"
        return "yes" if share else "no"

    def bar(at: int) -> Bar:
        ends = np.array([old[at], new[at]])
        name = names[at]
        if name not in answers:
            first, last = np.interp(ends, (low[at], high[at]), (0, 1)).tolist()
            return Bar(name, first, last, (amount(at, new[at]), ""))
        figures = f"{new[at]:+z.1f}", verdict(now[at])
        if count > 1:
            return Bar(name, float(was[at]), float(now[at]), figures, 0, True)
        reach = max(-low[at], high[at])
        first, last = np.interp(ends, (-reach, reach), (0, 1)).tolist()
        return Bar(name, first, last, figures, 0.5, bool(now[at]))

    def change(at: int) -> str:
        name = palette.shortened(names[at], 20)
        if names[at] in answers:
            return f"Says {name}: {verdict(was[at])} → {verdict(now[at])}"
        return f"{name}: {amount(at, old[at])} → {amount(at, new[at])}"

    chosen = sorted(range(len(names)), key=lambda at: (names[at] != followed, -now[at], -new[at]))
    ordered = sorted(chosen[:_MOST_BARS], key=lambda at: (names[at] != followed, at))
    is_answer = [names[at] in answers for at in ordered]
    verdicts_heading = "yes" if count > 1 else "says"
    return Readout(
        heading=f"Mean of {count:,} rows." if count > 1 else "One row.",
        columns=(
            "logit" if all(is_answer) else "output",
            verdicts_heading if any(is_answer) else "",
        ),
        bars=tuple(map(bar, ordered)),
        followed=followed,
        change=change(names.index(followed)) if is_on and followed in names else "",
    )


def _in_own_unit(feature: Numeric, z_score: float) -> str:
    spread = float(np.nanstd(feature.values))
    number = float(np.nanmean(feature.values) + spread * z_score)
    if feature.unit == PLAIN:
        return palette.number_text(number, spread)
    return feature.spelt(rounded(number, spread))


@recent(costly=False)
def _ranges(study: Study) -> Array:
    """Each bar has its output's own scale, so that a large one dwarfs no other."""
    outputs = study.network.outputs()[:: 1 + len(study.rows) // _MOST_SAMPLED]
    return np.quantile(centred(outputs, study.description.exclusive), [0.01, 0.99], axis=0)


def yes_or_no(study: Study) -> set[str]:
    """The outputs that are known to be answers. Any other may be a regression's number."""
    if study.description.exclusive:
        return set(study.description.outputs)
    binary = (feature.name for feature in study.rows.features if isinstance(feature, Binary))
    return {target.name for name in binary if (target := target_logit(study, name))}
