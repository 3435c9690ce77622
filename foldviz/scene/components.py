"""Principal components as the user sets them up: which ones, of which rows, and of what."""

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.numeric import Numeric
from foldviz.find.manifolds.rows import averaged
from foldviz.io.splits import subsample
from foldviz.numerics.frames import Frame, principal_frame
from foldviz.questions.axes import sampled_ids
from foldviz.questions.base_study import variable
from foldviz.questions.store import Question, measured
from foldviz.scene.selecting import filtered_rows
from foldviz.study import Study
from foldviz.view import Axes, View

_MOST_ROWS = 4000  # for a refit; a sample finds the leading components, and keeps it quick
_WIDEST_AT_ONCE = 512  # units; a wider layer's components would stall the window, so use a worker
_WILD = 4  # an outlier is this many times as far from the median as all but 1% of the rows
_ROUNDS = 4  # of taking out several columns in turn, since their effects may overlap


def components_for(study: Study, view: View) -> tuple[Frame, str]:
    """The frame of the components, and a notice of what was done to the layer first."""
    axes = view.axes
    rows = None
    if axes.refit:
        rows = tuple(subsample(filtered_rows(study, view), _MOST_ROWS).tolist())
    frame, wild = _components(study, view.layer, axes, rows)
    said = []
    if axes.refit:
        said.append("Fitted to the rows shown.")
    if axes.standardised:
        said.append("Each unit is standardised.")
    if axes.without:
        said.append(f"The effect of {', '.join(axes.without)} is taken out of each row.")
    if wild:
        noun = "rows" if wild > 1 else "row"
        said.append(f"The axes ignore {wild} far-off {noun}; zoom out to see.")
    return frame, " ".join(said)


@measured(
    Question("principal components"),
    lambda study, layer, **_: study.description.layers[layer] > _WIDEST_AT_ONCE,
)
def _components(
    study: Study, layer: str, axes: Axes, rows: tuple[int, ...] | None
) -> tuple[Frame, int]:
    """The frame, and how many outliers were left out because each would take an axis of its own."""
    if not 0 < len(set(axes.components)) == len(axes.components) <= 3 or min(axes.components) < 1:
        raise InputError("Choose up to three different components, counting from 1.")
    if rows is not None and len(rows) < 3:
        raise InputError("Refitting the axes needs at least three rows in view.")
    ids = sampled_ids(study) if rows is None else np.array(rows)
    x = np.asarray(study.activations(layer)[ids], np.float32)
    median = np.median(x[:: 1 + len(x) // 200], axis=0)
    apart = np.linalg.norm(x - median, axis=1)
    usual = np.sort(apart)[max(0, len(x) - 2 - len(x) // 100)]
    tame = apart <= (_WILD * usual or np.inf)
    x = without_effects(study, axes.without, ids[tame], x[tame])
    spread = x.std(0) if axes.standardised else np.ones(x.shape[1], np.float32)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6 * spread.max())
    frame = principal_frame(x * scale, axes.components)
    if len(frame.names) < len(axes.components) and axes.components != Axes.components:
        raise InputError(f"These rows have fewer than {max(axes.components)} components here.")
    return Frame(x.mean(0), frame.read * scale[:, None], frame.names), int(np.sum(~tame))


def without_effects(study: Study, columns: tuple[str, ...], rows: Array, x: Array) -> Array:
    """`x` (rows, any) less the mean of each column's classes, or less a cubic in its numbers."""
    nuisances = [variable(study, name) for name in columns]
    rounds = _ROUNDS if len(nuisances) > 1 else 1
    for nuisance in nuisances * rounds:
        values = np.nan_to_num(nuisance.values[rows], nan=np.nanmin(nuisance.values) - 1)
        centred = x - x.mean(0)
        if isinstance(nuisance, Numeric):
            terms = np.vander((values - values.mean()) / (values.std() or 1), 4)
            effect = terms @ np.linalg.lstsq(terms, centred)[0]
        else:
            _, codes, counts = np.unique(values, return_inverse=True, return_counts=True, axis=0)
            if 2 * len(counts) > len(rows):
                raise InputError(f"{nuisance.name} has too many classes to take out.")
            effect = averaged(centred.astype(float), codes)[codes]
        x = (x - effect).astype(np.float32)
    return x
