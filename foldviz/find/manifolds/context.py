"""A variable's shape beside the table's other columns: whether one of them explains it, and
whether it differs from one context to the next."""

from dataclasses import replace

import numpy as np

from foldviz.core.values import Array
from foldviz.core.variables.variable import Variable
from foldviz.find.manifolds import names
from foldviz.find.manifolds.criteria import BY_CHANCE, FEWEST_VALUES, SLIGHT
from foldviz.find.manifolds.curve import orthonormal
from foldviz.find.manifolds.means import Observations, ValueMeans, value_means
from foldviz.find.manifolds.measure import measure_geometry
from foldviz.find.manifolds.others import Column
from foldviz.find.manifolds.result import Geometry
from foldviz.find.manifolds.rows import deviations, effective_rank, equal_bins, sketched

_MOST_CONTEXTS = 40  # classes of a column that is tried as a context
_CONTEXTS_FITTED = 2  # the largest, since each costs a whole fit
_SKETCH_WIDTH = 64  # directions in which the contexts are compared
_MOST_PATTERNS = 8  # slow ones along the values, in which they are compared


def geometry_in_context(layer: str, variable: Variable, observed: Observations) -> Geometry:
    means = value_means(observed)
    adjustment = means.adjustment
    found = replace(measure_geometry(layer, variable, means), fitted_with=adjustment.fitted)
    notes = list(found.notes)
    if adjustment.account:
        alone = measure_geometry(layer, variable, value_means(replace(observed, others=())))
        if alone.kind not in (found.kind, names.NOT_FOUND):
            others = _listed(adjustment.account)
            found = replace(found, explained_by=adjustment.account)
            what = "the difference" if found.has_order else "that shape"
            notes.append(
                f"Taken alone, {variable.name} {alone.predicate}, but not once it is fitted with "
                f"{others}. So {what} may belong to {others}."
            )
    if found.has_order and (coarser := _coarser_column(observed, means)):
        found = replace(found, explained_by=(*found.explained_by, coarser))
        notes.append(f"The classes of {coarser} explain nearly all of it.")
    elif found.has_order and adjustment.inseparable:
        notes.append(
            f"In this table {variable.name} goes so closely with "
            f"{_listed(adjustment.inseparable)} that their effects cannot be told apart."
        )
    if found.has_order and adjustment.too_many:
        notes.append(f"There are too few rows to fit {_listed(adjustment.too_many)} with it.")
    if adjustment.entities:
        notes.append(
            f"Neighbouring values share classes of {adjustment.entities}, so each class counts "
            "only at its middle value."
        )
    if differing := _differing_context(layer, variable, observed):
        found = replace(found, differs_by=differing[0])
        notes.append(differing[1])
    return replace(found, notes=tuple(notes))


def _listed(columns: tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(columns[:-1]), columns[-1]]))


def _coarser_column(observed: Observations, means: ValueMeans) -> str | None:
    """One that the variable fixes, as a month does its season, and that leaves only a slight part
    of the means to explain."""
    if observed.values.ndim > 1 or not observed.others:
        return None
    borders = (means.places[1:] + means.places[:-1]) / 2
    slots = np.searchsorted(borders, observed.values)
    firsts = np.argsort(observed.values)[
        np.searchsorted(np.sort(observed.values), means.places - 1e-9).clip(max=len(slots) - 1)
    ]
    signal = means.total - means.noise.sum()
    for column in observed.others:
        codes = column.codes[firsts]
        is_fixed = np.mean(codes[slots] != column.codes) < SLIGHT
        if is_fixed and 1 < column.count <= min(len(means) / 2, _MOST_CONTEXTS):
            left = np.sum(deviations(means.quiet, np.unique(codes, return_inverse=True)[1]) ** 2)
            if left - means.noise.mean() * (len(means) - column.count) < SLIGHT * signal:
                return column.name
    return None


def _differing_context(
    layer: str, variable: Variable, observed: Observations
) -> tuple[str, str] | None:
    """A column between whose classes the shape differs by more than they have in common, and the
    sentence that says so."""
    contexts = [column for column in observed.others if _is_context(column)]
    if observed.values.ndim > 1 or not contexts:
        return None
    x = sketched(observed.x - observed.x.mean(0), _SKETCH_WIDTH).astype(float)
    bins = equal_bins(observed.values, 8 * _MOST_PATTERNS)
    for column in contexts:
        if not _interacts(x, bins, column.codes):
            continue
        kinds = []
        for code in np.argsort(-np.bincount(column.codes))[:_CONTEXTS_FITTED]:
            own = observed.of_rows(np.flatnonzero(column.codes == code))
            if len(np.unique(own.values)) >= FEWEST_VALUES:
                kinds.append(measure_geometry(layer, variable, value_means(own)))
        if shapes := dict.fromkeys(one.phrase for one in kinds if one.has_order):
            count = sum(one.has_order for one in kinds)
            return column.name, (
                f"Its shape differs between the classes of {column.name}, and an average over them "
                f"blurs it. Within {count} of the {len(kinds)} largest, it forms "
                f"{_listed(tuple(shapes))}."
            )
    return None


def _is_context(column: Column) -> bool:
    return column.has_classes and 1 < column.count <= _MOST_CONTEXTS


def _interacts(x: Array, bins: Array, contexts: Array) -> bool:
    """An F-test of slow patterns that each context has for itself, beyond those that all share."""
    from scipy.special import fdtrc

    count = bins.max() + 1
    paces = np.arange(1, 1 + min(_MOST_PATTERNS, count // 2))
    patterns = np.cos(np.pi * np.outer((bins + 0.5) / count, paces))
    x = deviations(x, contexts)
    common = orthonormal(deviations(patterns, contexts))
    shared = common.T @ x
    x = x - common @ shared
    own = 0.0
    terms = -int(common.any(0).sum())
    for code in range(contexts.max() + 1):
        rows = contexts == code
        basis = orthonormal(patterns[rows] - patterns[rows].mean(0))
        loadings = basis.T @ x[rows]
        x[rows] -= basis @ loadings
        own += np.sum(loadings**2)
        terms += int(basis.any(0).sum())
    spare = len(x) - terms - len(paces) - contexts.max() - 1
    if min(terms, spare) < 1:
        return False
    noise = np.sum(x**2) / spare + 1e-30
    rank = effective_rank(x)
    is_larger = own - terms * noise > np.sum(shared**2) - len(paces) * noise
    return bool(is_larger and fdtrc(terms * rank, spare * rank, own / terms / noise) < BY_CHANCE)
