"""Each row's colour, and the legend that explains it."""

from dataclasses import dataclass

import numpy as np

from foldviz.data.labels import MAX_CLASSES
from foldviz.errors import InputError, unknown
from foldviz.networks.outputs import Followed
from foldviz.scene import palette
from foldviz.scene.scene import Legend
from foldviz.study import Study
from foldviz.values import Array
from foldviz.view import COLOUR_KINDS, View

FROM_OUTPUTS = ("prediction", "error", "logit")
_RAMP_STEPS = 64
_MOST_ENTRIES = 12


@dataclass(frozen=True)
class Colouring:
    colours: Array
    classes: Array
    legend: Legend


def followed_by(study: Study, view: View, name: str | None = None) -> Followed:
    """The output behind a colour or a filter: a named one, or the view's feature's."""
    if name is not None and name not in study.features:
        followed = study.followed(None, name)
    else:
        followed = study.followed(name or view.feature, None if name else view.output)
    if followed is None:
        raise InputError(f"{name or view.feature} has no output of its own. Choose one to follow.")
    return followed


def colour_rows(
    study: Study, view: View, rows: Array, outputs: Array | None, limits: tuple[float, float] | None
) -> Colouring:
    """`outputs` are those of `rows`, patched or not. `limits` overrides a ramp's range."""
    kind, name = view.colour.kind, view.colour.name or view.feature
    if kind not in COLOUR_KINDS:
        raise unknown("colouring", kind, COLOUR_KINDS)
    if name is None:
        return _named("", np.zeros(len(rows), int), ("all rows",), (palette.BLUE,))
    if kind == "feature" and not study.rows.feature(name).numeric:
        feature = study.rows.feature(name)
        return _named(
            name,
            np.nan_to_num(feature.values[rows], nan=-1).astype(int),
            feature.class_names,
            palette.categories(2),
        )
    if outputs is None:
        classes = study.classes(name)
        if classes.numbers is not None and len(classes.levels) > MAX_CLASSES:
            numbers = classes.as_numbers()
            low, high = limits or np.nanquantile(numbers, [0.01, 0.99])
            return _ramp(name, numbers[rows], palette.SEQUENTIAL, (low, high))
        return _named(
            name, classes.codes[rows], classes.levels, palette.categories(len(classes.levels))
        )
    followed = followed_by(study, view, view.colour.name)
    if kind == "logit":
        reach = float(
            np.quantile(
                np.abs(followed.score(study.network.outputs()[:: 1 + len(study.rows) // 20_000])),
                0.95,
            )
        )
        return _ramp(
            followed.title,
            followed.score(outputs),
            palette.DIVERGING,
            limits or (-reach, reach),
        )
    called = followed.verdict(outputs)
    if kind == "prediction":
        return _named(
            f"{followed.name}, predicted", called.astype(int), ("no", "yes"), palette.categories(2)
        )
    labels = study.rows.feature(name).as_binary()[rows]
    codes = np.where(np.isnan(labels), -1, np.where(called == labels, 0, 1 + called))
    return _named(
        f"{name}, errors",
        codes,
        ("right", "missed", "false alarm"),
        (palette.GREY, palette.BLUE, palette.RED),
    )


def _named(title: str, codes: Array, names: tuple[str, ...], colours: tuple[str, ...]) -> Colouring:
    counts = np.bincount(codes + 1, minlength=len(names) + 1)
    listed = np.sort(np.argsort(-counts[1:], kind="stable")[:_MOST_ENTRIES])
    entries = [
        (f"{palette.shortened(names[at])} ({counts[at + 1]:,})", colours[at]) for at in listed
    ]
    if len(names) > len(listed):
        entries.append((f"and {len(names) - len(listed):,} more", ""))
    unlabelled = "#6b7077" if palette.GREY in colours else palette.GREY
    if counts[0]:
        entries.append((f"no label ({counts[0]:,})", unlabelled))
    table = palette.rgb((*colours, unlabelled))
    return Colouring(
        table.take(codes, axis=0), codes, Legend(palette.shortened(title), tuple(entries))
    )


def _ramp(
    title: str, numbers: Array, ramp: tuple[str, ...], limits: tuple[float, float]
) -> Colouring:
    low, high = map(float, limits)
    steps = np.clip((numbers - low) / (high - low or 1) * _RAMP_STEPS, 0, _RAMP_STEPS - 1)
    codes = np.nan_to_num(steps, nan=-1).astype(int)
    table = np.vstack([palette.ramp_colours(ramp, _RAMP_STEPS), palette.rgb((palette.GREY,))])
    return Colouring(
        table.take(codes, axis=0),
        codes // 8,
        Legend(palette.shortened(title), (), ramp, (low, high)),
    )
