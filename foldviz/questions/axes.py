"""Where rows lie: in a feature's own axes, on a map of the whole layer, and beside each other."""

import numpy as np

from foldviz.audit.axes import feature_frame, linear_subspace, raw_subspace
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.splits import label_matrix, stratified_sample
from foldviz.models.network import Ability, Network
from foldviz.numerics.frames import Frame, Subspace, project
from foldviz.numerics.overview import MOST_MAPPED, nearest_rows, tsne
from foldviz.questions.cells import Address, cell_at, cell_bench, probed
from foldviz.questions.store import Question, TypedText, measured, recent
from foldviz.questions.subject import Subject

_MOST_ROWS = 4000


def subspace_at(study: Subject, address: Address, raw: bool = False) -> Subspace:
    """The shape's subspace, or else the linear probe's axis; or the `raw` top eigenvector."""
    cell = cell_at(study, address)
    if not cell.rank or cell.linear is None:
        raise InputError(f"{cell.feature} has no subspace at {cell.layer}. {cell.note}")
    if raw:
        return _raw_axis(study, cell.layer, cell.feature)
    return (cell.shape and cell.shape.space) or _linear_axis(study, cell.layer, cell.feature)


@measured(Question("linear axis", reads_all_labels=True))
def _linear_axis(study: Subject, layer: str, feature: str) -> Subspace:
    probes = probed(study, layer, feature).probes
    return linear_subspace(cell_bench(study, layer, feature), probes, study.rows.index(feature))


@measured(Question("raw axis"))
def _raw_axis(study: Subject, layer: str, feature: str) -> Subspace:
    return raw_subspace(cell_bench(study, layer, feature), study.rows.index(feature))


@measured(Question("frame", reads_all_labels=True))
def frame_at(study: Subject, address: Address) -> Frame:
    """Three axes that show the feature: its subspace, filled up."""
    space, shape = subspace_at(study, address), cell_at(study, address).shape
    index = study.rows.index(address.feature)
    return feature_frame(cell_bench(study, *address[:2]), index, shape, space)


def sampled_ids(study: Subject) -> Array:
    count = len(study.rows)
    return np.sort(np.random.default_rng(0).choice(count, min(count, _MOST_ROWS), replace=False))


def sampled_rows(study: Subject, layer: str) -> Array:
    return np.asarray(study.activations(layer)[sampled_ids(study)], np.float32)


@measured(Question("t-SNE"))
def tsne_map(study: Subject, layer: str) -> tuple[Array, Array]:
    """A stratified sample of rows, and their layout."""
    labels = label_matrix(study.rows.features, len(study.rows))
    rows = stratified_sample(np.arange(len(study.rows)), labels, MOST_MAPPED)
    return rows, tsne(np.asarray(study.activations(layer)[rows], np.float32))


@recent(costly=False)
def coordinates(study: Subject, layer: str, axes: Frame | Subspace) -> Array:
    return project(study.activations(layer), axes)


def typed(study: Subject, text: str) -> Network:
    """The network on one new text."""
    return _on_text(study, TypedText(text))


@recent()
def _on_text(study: Subject, given: TypedText) -> Network:
    return study.network.on_texts([given.text])


def typed_tokens(study: Subject, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
    """Where rows are tokens: each one's name, the text with it marked, and every layer."""
    return _tokens_of(study, TypedText(text))


@recent()
def _tokens_of(study: Subject, given: TypedText) -> tuple[list[str], list[str], dict[str, Array]]:
    return study.network.tokens_of(given.text)


def thumbnails(study: Subject, rows: Array) -> Array | None:
    """(rows, side, side, 3) bytes, if the rows are images."""
    return study.network.thumbnails(rows) if study.network.can(Ability.SHOW_IMAGES) else None


def nearest_to(study: Subject, layer: str, row: int | str, count: int) -> tuple[Array, Array]:
    if isinstance(row, str):
        own = typed(study, row).activations(layer)
    else:
        own = study.activations(layer)[study.rows.checked([row])]
    return nearest_rows(study.activations(layer), np.asarray(own[0], np.float32), count)
