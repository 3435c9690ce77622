"""The colours that a view asks for: by a variable, or by the model's outputs."""

from dataclasses import replace

import numpy as np

from foldviz.core import palette
from foldviz.core.errors import InputError, unknown
from foldviz.core.quantities.amounts import PLAIN
from foldviz.core.values import Array
from foldviz.core.variables.colouring import Colouring, Legend, by_class, by_ramp
from foldviz.core.variables.cyclic import MOST_NAMED, Cyclic
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Variable
from foldviz.intervene.value_axis import named_by
from foldviz.models.outputs import TargetLogit
from foldviz.questions.answers import steered
from foldviz.questions.base_study import target_logit, variable
from foldviz.questions.views import intervention_of
from foldviz.scene.shown_shape import shown_shape
from foldviz.study import Study
from foldviz.view import COLOUR_KINDS, GEOMETRY, View

FROM_OUTPUTS = ("prediction", "error", "logit")
_MOST_SAMPLED = 20_000  # rows; a sample is enough to set the range of a ramp
_WITHIN_RAMP = 0.95  # the share of logits that the ramp spans, so that outliers do not wash it out


def followed_by(study: Study, view: View, name: str | None = None) -> TargetLogit:
    """The output behind a colour or a filter: a named one, or the view's feature's."""
    if name is not None and name not in study.features:
        followed = target_logit(study, None, name)
    else:
        followed = target_logit(study, name or view.feature, None if name else view.output)
    if followed is None:
        raise InputError(f"{name or view.feature} has no output of its own. Choose one to follow.")
    return followed


def colour_rows(
    study: Study, view: View, rows: Array, outputs: Array | None, limits: tuple[float, float] | None
) -> Colouring:
    """`outputs` are those of `rows`, patched or not. `limits` overrides a ramp's range."""
    kind = view.colour.kind
    name = view.colour.name or view.feature
    if kind not in COLOUR_KINDS:
        raise unknown("colouring", kind, COLOUR_KINDS)
    if name is None:
        return by_class("", np.zeros(len(rows), int), ("all rows",), (palette.GREY,))
    if outputs is None or kind not in FROM_OUTPUTS:
        shown = study.rows.feature(name) if kind == "feature" else variable(study, name)
        is_own_shape = view.axes.kind == GEOMETRY and view.axes.variable == name
        if is_own_shape and _has_a_ramp(shown):
            return _along_the_shape(study, view, shown, rows) or shown.colouring(rows, limits)
        return shown.colouring(rows, limits)
    followed = followed_by(study, view, view.colour.name)
    if kind == "logit":
        sample = study.network.outputs()[:: 1 + len(study.rows) // _MOST_SAMPLED]
        reach = float(np.quantile(np.abs(followed.score(sample)), _WITHIN_RAMP))
        return by_ramp(
            followed.title,
            followed.score(outputs),
            palette.DIVERGING,
            limits or (-reach, reach),
        )
    called = followed.verdict(outputs)
    if kind == "prediction":
        return by_class(
            f"The model says {followed.name}",
            called.astype(int),
            ("no", "yes"),
            palette.categories(2),
        )
    labels = study.rows.feature(name).classes[rows]
    codes = np.where(np.isnan(labels), -1, np.where(called == labels, 0, 1 + called))
    return by_class(
        f"{name}, errors",
        codes,
        ("right", "missed", "false alarm"),
        (palette.GREY, palette.BLUE, palette.ORANGE),
    )


def colour_answers(study: Study, view: View, rows: Array) -> tuple[Array, Colouring] | None:
    """Which of the rows were steered, and the colours of the values that the model then names."""
    steer = steered(study, intervention_of(study, view))
    shown = variable(study, view.subject or "")
    if not steer.compete or not (spelt := named_by(shown, steer.top)):
        return None
    _, here, there = np.intersect1d(rows, steer.rows, return_indices=True)
    colouring = spelt.colouring(there)
    if isinstance(spelt, Numeric) and isinstance(shown, Numeric):
        on_loop = _along_the_shape(study, view, spelt, there)
        colouring = on_loop or spelt.colouring(there, shown.usual_range)
    legend = replace(colouring.legend, title="The model's answer")
    if view.axes.kind == GEOMETRY and shown_shape(study, view).remainders_of:
        legend = Legend("A row has the colour of the value that the model answers")
    return here, replace(colouring, legend=legend)


def _has_a_ramp(shown: Variable) -> bool:
    return (
        isinstance(shown, Numeric) or isinstance(shown, Cyclic) and len(shown.levels) > MOST_NAMED
    )


def _along_the_shape(study: Study, view: View, shown: Variable, rows: Array) -> Colouring | None:
    """Colours that go once round the circle in view, or once along the range in view. None if
    the variable's usual colours do that."""
    shape = shown_shape(study, view)
    geometry = shape.geometry
    values = shown.values[rows]
    if period := shape.remainders_of:
        name = palette.shortened(shown.name, 12)
        if float(period).is_integer() and shown.unit == PLAIN:
            return by_ramp(f"{name} mod {period:g}", values % period, palette.CYCLIC, (0, period))
        turned = by_ramp(
            f"{name}: place in its period", values % period, palette.CYCLIC, (0, period)
        )
        return replace(turned, legend=replace(turned.legend, limit_names=("0°", "360°")))
    if shape.span and not shown.cycle:
        return shown.colouring(rows, (float(shape.places.min()), float(shape.places.max())))
    if shown.cycle or geometry.curve is None or not geometry.curve.terms.period:
        return None
    start = float(np.nanmin(shown.values))
    once_round = (start, start + geometry.curve.terms.period)
    return by_ramp(shown.name, values, palette.CYCLIC, once_round, shown.unit)
