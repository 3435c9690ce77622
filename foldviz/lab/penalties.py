"""Penalties that make a feature hard for a probe to read at one layer."""

import torch
from torch import Tensor


def whitening(hidden: Tensor) -> tuple[Tensor, Tensor]:
    """A batch's centre and whitening matrix. Without whitening, the model could dodge a penalty by
    shrinking the layer."""
    centre = hidden.mean(0)
    covariance = (hidden - centre).T @ (hidden - centre) / len(hidden)
    identity = torch.eye(len(covariance), device=hidden.device)
    ridge = 1e-3 * covariance.diagonal().mean() + 1e-8
    factor = torch.linalg.cholesky_ex(covariance + ridge * identity).L
    return centre, torch.linalg.solve_triangular(factor, identity, upper=False).T


def contrast(labels: Tensor) -> Tensor:
    """Row weights whose weighted sum is the difference of the class means; 0 where unlabelled."""
    present, absent = labels == 1, labels == 0
    return present / present.sum().clamp(min=1) - absent / absent.sum().clamp(min=1)


def moment_gaps(hidden: Tensor, labels: Tensor, with_covariance: bool) -> tuple[Tensor, Tensor]:
    """Unbiased squared differences of class means and covariances, summed over label columns."""
    centre, matrix = whitening(hidden)
    z = (hidden - centre) @ matrix
    lengths = z.square().sum(1)
    means = covariances = hidden.new_zeros(())
    for weights in map(contrast, labels.T):
        means = means + (weights @ z).square().sum() - weights.square() @ lengths
        if with_covariance:
            gap = (z.T * weights) @ z
            covariances = covariances + gap.square().sum() - weights.square() @ lengths.square()
    return means, covariances


class Adversary:
    """A discriminant probe, linear or quadratic, fitted on one batch and faced on later ones."""

    def __init__(self, hidden: Tensor, labels: Tensor, quadratic: bool) -> None:
        self._centre, self._matrix = whitening(hidden)
        z = (hidden - self._centre) @ self._matrix
        weights = contrast(labels)
        self._direction = weights @ z
        self._form = (z.T * weights) @ z / 2 if quadratic else None

    def penalty(self, hidden: Tensor, labels: Tensor) -> Tensor:
        """The squared distance between the classes' mean scores, in standard deviations."""
        z = (hidden - self._centre) @ self._matrix
        parts = [z @ self._direction]
        if self._form is not None:
            parts.append(((z @ self._form) * z).sum(1))
        scores = torch.stack(parts)
        return ((scores @ contrast(labels)) / (scores.std(1) + 1e-6)).square().sum()
