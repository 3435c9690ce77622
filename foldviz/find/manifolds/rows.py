"""Summaries of many rows that the steps before the fit share."""

import numpy as np

from foldviz.core.devices import DeviceMatrix, device_matrix
from foldviz.core.values import Array

MOST_VALUES = 1100  # a little over the numbers up to 1,024; tests cost its square
_MOST_FOR_A_RANK = 400  # rows, since it costs their square


def averaged(x: Array, codes: Array) -> Array:
    """The mean row of each code, from 0 up."""
    from scipy.sparse import csr_array

    weights = (1 / np.bincount(codes)[codes]).astype(np.result_type(x, np.float32))
    averaging = csr_array((weights, (codes, np.arange(len(codes)))))
    if x.dtype == np.float32 and averaging.shape[0] <= MOST_VALUES:
        x = device_matrix(x)
        if isinstance(x, DeviceMatrix):
            return averaging.toarray() @ x
    return averaging @ np.asarray(x)


def deviations(x: Array, codes: Array) -> Array:
    """Each row, less the mean row of its code."""
    return x - averaged(x, codes)[codes]


def sketched(x: Array, width: int) -> Array:
    """Wider rows are seen along random directions, which keep distances roughly in proportion."""
    if x.shape[1] <= width:
        return x
    directions = np.random.default_rng(0).standard_normal((x.shape[1], width), np.float32)
    return device_matrix(x) @ directions


def effective_rank(rows: Array, freedom: int | None = None) -> float:
    """How many directions of equal variance would vary as the rows do. Few rows seem to fill no
    more directions than they have `freedom`; if that is given, it is allowed for."""
    rows = rows[:: 1 + len(rows) // _MOST_FOR_A_RANK]
    gram = rows @ rows.T if len(rows) < rows.shape[1] else rows.T @ rows
    evenness = float(np.sum((gram / (np.trace(gram) or 1)) ** 2)) or 1.0
    if freedom is None or freedom < 2:
        return max(1.0, 1 / evenness)
    freedom = min(freedom, len(rows))
    rank = (freedom + 1 - 2 * evenness) / max(freedom * evenness - 1, 1e-9)
    return float(np.clip(rank, 1, rows.shape[1]))


def equal_bins(values: Array, count: float) -> Array:
    """For each value or pair, one of about `count` bins of neighbours. Equal values share one."""
    columns = values.reshape(len(values), -1).T
    side = max(1, round(count ** (1 / len(columns))))
    bins = np.zeros(len(values), int)
    for column in columns:
        ranks = np.searchsorted(np.sort(column), column)
        bins = bins * side + ranks * side // len(column)
    return np.unique(bins, return_inverse=True)[1]
