"""The losses that probes are fitted by, for NumPy and torch alike."""

from collections.abc import Callable
from typing import Any

# A loss gives its first and second derivatives in the score, from (xp, scores, targets).
type Loss = Callable[[Any, Any, Any], tuple[Any, Any]]


def logistic(xp: Any, scores: Any, targets: Any) -> tuple[Any, Any]:
    half = 0.5 * xp.tanh(0.5 * scores)
    return half + 0.5 - targets, 0.25 - half * half


def squared(xp: Any, scores: Any, targets: Any) -> tuple[Any, Any]:
    return scores - targets, xp.ones_like(scores)


def squared_hinge(xp: Any, scores: Any, targets: Any) -> tuple[Any, Any]:
    signs = 2 * targets - 1
    shortfall = (1 - signs * scores).clip(min=0)
    return -2 * signs * shortfall, 2.0 * xp.sign(shortfall)
