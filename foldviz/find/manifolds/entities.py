"""Entities that each keep to a few neighbouring values, as books do to years.

What is peculiar to each cannot be told from a slow change along the values, so it can be neither
taken out nor left in. Each entity therefore speaks for one value only.
"""

from collections.abc import Sequence

import numpy as np

from foldviz.core.values import Array
from foldviz.find.manifolds.criteria import FEWEST_PLACES, FLAT
from foldviz.find.manifolds.others import Column, is_function, normal_scores
from foldviz.find.manifolds.rows import deviations

GROUPS_OF_ROWS = "the group column"


def narrow_entities(columns: Sequence[Column], values: Array, groups: Array) -> Column | None:
    """The coarsest such column of classes, or else the groups of the split if they are such."""
    places = np.unique(values, return_inverse=True)[1]
    scores = normal_scores(places)[:, None]
    classes = sorted((one for one in columns if one.numbers is None), key=lambda one: one.count)
    own = Column(GROUPS_OF_ROWS, np.unique(groups, return_inverse=True)[1])
    for column in (*classes, own):
        if FEWEST_PLACES <= column.count <= len(values) / 2:
            is_narrow = deviations(scores, column.codes).var() < FLAT * scores.var()
            if is_narrow and not is_function(column, values, places):
                return column
    return None


def at_middle_values(entities: Column, values: Array) -> Array:
    """The rows that have their entity's median value."""
    order = np.lexsort((values, entities.codes))
    counts = np.bincount(entities.codes)
    middles = values[order[np.cumsum(counts) - counts + counts // 2]]
    return np.flatnonzero(values == middles[entities.codes])
