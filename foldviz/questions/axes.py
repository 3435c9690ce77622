"""Where rows lie: in a feature's own axes, on a map of the whole layer, and beside each other."""

import numpy as np

from foldviz.audit.axes import feature_frame, linear_subspace, raw_subspace
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.splits import label_matrix, stratified_sample
from foldviz.models.network import Ability, Network
from foldviz.numerics.frames import Frame, Subspace, project
from foldviz.numerics.overview import MOST_MAPPED, nearest_rows, tsne
from foldviz.questions.base_study import BaseStudy
from foldviz.questions.cells import CellKey, cell_at, cell_sample, probed
from foldviz.questions.marking import with_mark
from foldviz.questions.store import Question, TypedText, measured, recent

_MOST_ROWS = 4000  # for maps such as t-SNE, whose cost grows faster than the rows


def subspace_at(study: BaseStudy, cell_key: CellKey, raw: bool = False) -> Subspace:
    """The shape's subspace, or else the linear probe's axis; or the `raw` top eigenvector."""
    cell = cell_at(study, cell_key)
    if not cell.rank or cell.linear is None:
        raise InputError(f"{cell.feature} has no subspace at {cell.layer}. {cell.note}")
    if raw:
        return _raw_axis(study, cell.layer, cell.feature)
    return (cell.shape and cell.shape.space) or _linear_axis(study, cell.layer, cell.feature)


@measured(Question("linear axis", reads_all_labels=True))
def _linear_axis(study: BaseStudy, layer: str, feature: str) -> Subspace:
    probes = probed(study, layer, feature).probes
    return linear_subspace(cell_sample(study, layer, feature), probes, study.rows.index(feature))


@measured(Question("raw axis"))
def _raw_axis(study: BaseStudy, layer: str, feature: str) -> Subspace:
    return raw_subspace(cell_sample(study, layer, feature), study.rows.index(feature))


@measured(Question("frame", reads_all_labels=True))
def frame_at(study: BaseStudy, cell_key: CellKey) -> Frame:
    """Three axes that show the feature: its subspace, filled up."""
    space = subspace_at(study, cell_key)
    shape = cell_at(study, cell_key).shape
    index = study.rows.index(cell_key.feature)
    return feature_frame(cell_sample(study, *cell_key[:2]), index, shape, space)


def sampled_ids(study: BaseStudy) -> Array:
    count = len(study.rows)
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_ROWS), replace=False))


def sampled_rows(study: BaseStudy, layer: str) -> Array:
    return np.asarray(study.activations(layer)[sampled_ids(study)], np.float32)


@measured(Question("t-SNE"))
def tsne_map(study: BaseStudy, layer: str) -> tuple[Array, Array]:
    """A stratified sample of rows, and their layout."""
    labels = label_matrix(study.rows.features, len(study.rows))
    rows = stratified_sample(np.arange(len(study.rows)), labels, MOST_MAPPED)
    return rows, tsne(np.asarray(study.activations(layer)[rows], np.float32))


@recent(costly=False)
def coordinates(study: BaseStudy, layer: str, axes: Frame | Subspace) -> Array:
    return project(study.activations(layer), axes)


def typed(study: BaseStudy, text: str) -> Network:
    """The network on one new text."""
    return _on_text(study, TypedText(with_mark(study, text)))


@recent()
def _on_text(study: BaseStudy, given: TypedText) -> Network:
    return study.network.on_texts([given.text])


def typed_tokens(study: BaseStudy, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
    """Where rows are tokens: each one's name, the text with it marked, and every layer."""
    return _tokens_of(study, TypedText(text))


@recent()
def _tokens_of(study: BaseStudy, given: TypedText) -> tuple[list[str], list[str], dict[str, Array]]:
    return study.network.tokens_of(given.text)


def thumbnails(study: BaseStudy, rows: Array) -> Array | None:
    """(rows, side, side, 3) bytes, if the rows are images."""
    return study.network.thumbnails(rows) if study.network.can(Ability.SHOW_IMAGES) else None


def nearest_to(study: BaseStudy, layer: str, row: int | str, count: int) -> tuple[Array, Array]:
    if isinstance(row, str):
        own = typed(study, row).activations(layer)
    else:
        own = study.activations(layer)[study.rows.checked([row])]
    return nearest_rows(study.activations(layer), np.asarray(own[0], np.float32), count)
