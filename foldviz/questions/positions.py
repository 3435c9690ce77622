"""The map of one variable by layer and position."""

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.intervene.answers import own_answers, whole_logits
from foldviz.intervene.measure_positions import PositionTest
from foldviz.intervene.place import Place
from foldviz.intervene.point import PatchPoint
from foldviz.intervene.positions import PositionMap
from foldviz.intervene.real_effect import AnswerMetric
from foldviz.io.rows.token_rows import POSITION
from foldviz.io.splits import TEST, TRAIN, VALIDATION, subsample
from foldviz.models.network import Ability, Positions
from foldviz.questions.base_study import BaseStudy, variable
from foldviz.questions.geometry import check_class_count
from foldviz.questions.other_labels import other_labels
from foldviz.questions.store import Question, measured

_MOST_POSITIONS = 12  # columns that a map has room to name
_MOST_NUMBERS = 100_000_000  # states held at once, or 400 MB
_MOST_INPUTS = 600  # each is run through the model; this many give a steady R²
# How many inputs are steered, and how many twins each has.
_COUNTS_IF_SLOW = 16, 1  # each input costs a pass of the model for every layer and position
_COUNTS_IF_CHEAP = 200, 8  # about all that are held out


class RowPositions:
    """Places in a study whose rows are tokens. The answer is each row's own."""

    def __init__(self, study: BaseStudy, inputs: Array) -> None:
        self._study = study
        owners = np.asarray(study.rows.inputs)
        rows = np.flatnonzero(np.isin(owners, inputs))
        positions = np.nan_to_num(study.rows.columns[POSITION][rows].astype(float), nan=-1)
        every, counts = np.unique(positions, return_counts=True)
        common = every[counts >= min(len(inputs) / 2, int(counts.max()))]
        chosen = common[
            np.unique(np.linspace(0, len(common) - 1, _MOST_POSITIONS).round().astype(int))
        ]
        self.names = [f"{one:.0f}" for one in chosen]
        self.rows = np.full((len(chosen), len(inputs)), -1)
        for at, position in enumerate(chosen):
            own = rows[positions == position]
            self.rows[at, np.searchsorted(inputs, owners[own])] = own
        self.has = self.rows >= 0

    def states(self, layer: str) -> Array:
        return np.asarray(self._study.activations(layer)[self.rows], np.float32)

    def unchanged(self, place: int, inputs: Array) -> Array:
        return own_answers(self._study.network, self.rows[place, inputs])

    def answers(self, layer: str, inputs: Array, changes: Array) -> Array:
        point = PatchPoint(self._study.network, layer)
        rows = self.rows[:, inputs].clip(0)
        return np.array([whole_logits(point, *one) for one in zip(rows, changes, strict=True)])


def position_map(study: BaseStudy, name: str, metric: AnswerMetric | None = None) -> PositionMap:
    """A user's `metric` cannot be saved, and so nor is its map."""
    return _usual_map(study, name) if metric is None else _position_map(study, name, metric)


@measured(Question("position map", 3))
def _usual_map(study: BaseStudy, name: str) -> PositionMap:
    return _position_map(study, name, None)


def _position_map(study: BaseStudy, name: str, metric: AnswerMetric | None) -> PositionMap:
    """A value that belongs to a whole text is followed to the answer at the text's end."""
    shown = variable(study, name)
    rows = study.rows
    network = study.network
    if not has_positions(study):
        raise InputError("A map by position needs a model of texts, or rows that are tokens.")
    check_class_count(shown)
    owners = np.arange(len(rows)) if rows.inputs is None else rows.inputs
    parts = np.full(len(rows), -1)
    known = np.flatnonzero(shown.known)
    for part, own in (
        (TRAIN, rows.split.train),
        (VALIDATION, rows.split.validation),
        (TEST, rows.split.test),
    ):
        parts[own] = part
    _, first, member = np.unique(owners[known], return_index=True, return_inverse=True)
    most = int(
        np.clip(_MOST_NUMBERS // (6 * sum(study.description.layers.values())), 100, _MOST_INPUTS)
    )
    sampled = known[subsample(first, most)]
    is_per_text = np.array_equal(shown.values[known], shown.values[known[first]][member])
    is_per_text &= bool(np.isin(owners, owners[known]).sum() == len(known))
    is_per_text &= network.can(Ability.READ_POSITIONS)
    positions: Positions
    description = study.description
    if is_per_text:
        positions, description = network.by_position(owners[sampled])
        rows_by_place = np.array([sampled] * len(positions.names))
    else:
        positions = by_row = RowPositions(study, owners[sampled])
        rows_by_place = by_row.rows
    labels = other_labels(study, name).matched if description.is_runnable else {}
    places = []
    for own, has in zip(rows_by_place, positions.has, strict=True):
        values = shown.values[own].astype(float)
        values[~has] = np.nan
        own_labels = {column: codes[own] for column, codes in labels.items()}
        places.append(Place(own, values, parts[sampled], rows.split.groups[sampled], own_labels))
    is_cheap = network.is_cheap(next(iter(description.layers)))
    counts = _COUNTS_IF_CHEAP if is_cheap else _COUNTS_IF_SLOW
    return PositionTest(positions, description, places, is_per_text, *counts, metric).run(shown)


def has_positions(study: BaseStudy) -> bool:
    return study.network.can(Ability.READ_POSITIONS) or study.rows.inputs is not None
