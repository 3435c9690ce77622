"""The one trainer: a plain five-layer ReLU head, under whatever pressure a recipe describes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from foldviz.core.errors import InputError
from foldviz.core.progress import checkpoint
from foldviz.core.values import Array
from foldviz.lab.penalties import Adversary, moment_gaps
from foldviz.lab.recipes import HIDDEN_LAYERS, Recipe
from foldviz.models.mlp import Mlp

SNAPSHOTS = 40  # in a run; more make a smoother film, but each one fits probes
_INPUT_NOISE = 0.2  # in the inputs' standard deviations; it discourages memorising single rows
_NOISE_POOL = 8192  # rows drawn once, since fresh noise would take most of each step
_SCALE = 2.0  # activation per unit of a target shape, which lies within ±2
_OFFSET = 4.0  # added to the scaled shape, which keeps it clear of the ReLU's floor
_ADVERSARY_BATCH = 2048  # rows; more than a training batch, since it estimates a covariance


class Diverged(InputError):
    """Training reached numbers that are not finite."""


@dataclass(frozen=True)
class Phase:
    steps: int
    batch: int
    rate: float
    penalised: bool
    guided_share: float = 0.0  # for this long the head reads the target, not the shaped units


def phases(recipe: Recipe) -> list[Phase]:
    if recipe.shape is None:
        return [Phase(recipe.steps, 512, recipe.rate, True)]
    shaping = recipe.steps * 2 // 3
    return [
        Phase(shaping, 128, 1.6 * recipe.rate, False, 0.7),
        Phase(recipe.steps - shaping, 512, 0.6 * recipe.rate, True),
    ]


class Trainer:
    """`pressed` indexes the label columns under pressure; `target` is each row's point."""

    def __init__(
        self,
        recipe: Recipe,
        inputs: Array,
        labels: Array,
        pressed: list[int],
        target: Array | None,
        seed: int,
        device: str = "cpu",
    ) -> None:
        def put(array: Array) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=device)

        self.recipe = recipe
        self.pressed = pressed
        self.centre = inputs.mean(0)
        self.spread = float((inputs - inputs.mean(0)).std()) or 1.0
        self.inputs = put((inputs - self.centre) / self.spread)
        self.labels = put(labels)
        self.target = None if target is None else put(_OFFSET + _SCALE * target)
        self.depth = HIDDEN_LAYERS.index(recipe.layer) + 1
        self.rng = np.random.default_rng(seed)
        widths = [inputs.shape[1], *[recipe.width] * len(HIDDEN_LAYERS), labels.shape[1]]
        self.layers = [
            (
                put(self.rng.uniform(-1, 1, (after, before)) / before**0.5).requires_grad_(),
                put(self.rng.uniform(-1, 1, after) / before**0.5).requires_grad_(),
            )
            for before, after in pairwise(widths)
        ]
        if target is not None:
            self.layers[self.depth - 1][1].data[: target.shape[1]] = _OFFSET
            # The next layer must start out bending the shape, or it never leaves the plateau.
            weight, bias = self.layers[self.depth]
            weight.data[:, : target.shape[1]] *= 0.7 * recipe.width**0.5
            bias.data *= recipe.width**0.5
        self.noise = put(_INPUT_NOISE * self.rng.standard_normal((_NOISE_POOL, inputs.shape[1])))
        self.adversary: Adversary | None = None

    def run(self) -> Iterator[int]:
        """Train, yielding the number of steps done about `SNAPSHOTS` times."""
        first, *rest = parameters = [tensor for layer in self.layers for tensor in layer]
        groups = [{"params": [first], "weight_decay": self.recipe.weight_decay}, {"params": rest}]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
        done = 0
        for phase in phases(self.recipe):
            schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, phase.rate, phase.steps + 1)
            for step in range(phase.steps):
                checkpoint()
                optimiser.zero_grad()
                self._loss(phase, step).backward()
                if not torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True).isfinite():
                    raise Diverged(
                        f"Training diverged at step {done + 1}, so no model was saved. "
                        "Try a weaker penalty or a lower rate."
                    )
                optimiser.step()
                schedule.step()
                done += 1
                if done % max(1, self.recipe.steps // SNAPSHOTS) == 0 or done == self.recipe.steps:
                    yield done

    def mlp(self) -> Mlp:
        """The head as it stands, taking inputs that are neither centred nor scaled."""
        (first, bias), *rest = [
            (weight.detach().cpu().numpy().copy(), bias.detach().cpu().numpy().copy())
            for weight, bias in self.layers
        ]
        first /= self.spread
        layers = [(first, bias - first @ self.centre), *rest]
        if self.target is not None:
            weight, bias = layers[self.depth]
            bias -= _OFFSET * weight[:, : self.target.shape[1]].sum(1)
        return Mlp(tuple(weight for weight, _ in layers), tuple(bias for _, bias in layers))

    def _batch(self, size: int) -> tuple[Tensor, Tensor]:
        """Some rows, and their pre-activations at the pressed layer."""
        drawn = self.rng.integers(len(self.inputs), size=size)
        rows = torch.as_tensor(drawn, device=self.inputs.device)
        start = int(self.rng.integers(len(self.noise) - size))
        noisy = self.inputs.index_select(0, rows) + self.noise[start : start + size]
        return rows, self._through(noisy, self.layers[: self.depth])

    @staticmethod
    def _through(x: Tensor, layers: list[tuple[Tensor, Tensor]]) -> Tensor:
        for at, layer in enumerate(layers):
            x = functional.linear(x.relu() if at else x, *layer)
        return x

    def _loss(self, phase: Phase, step: int) -> Tensor:
        rows, before_relu = self._batch(phase.batch)
        hidden = before_relu.relu()
        labels = self.labels[rows]
        loss = self._pressure(hidden, labels, step) if phase.penalised else hidden.new_zeros(())
        if self.target is not None:
            target = self.target[rows]
            units = self.target.shape[1]
            loss = loss + functional.huber_loss(before_relu[:, :units], target, delta=0.5)
            shaped = target if step < phase.guided_share * phase.steps else hidden[:, :units]
            # Each row gets another's shaped units and label, or the head would ignore the shape.
            hidden = torch.cat([shaped.roll(1, 0) - _OFFSET, hidden[:, units:]], dim=1)
            labels[:, self.pressed] = labels[:, self.pressed].roll(1, 0)
        logits = self._through(hidden, self.layers[self.depth :])
        return loss + functional.binary_cross_entropy_with_logits(
            logits, labels.nan_to_num(), weight=(~labels.isnan()).float()
        )

    def _pressure(self, hidden: Tensor, labels: Tensor, step: int) -> Tensor:
        recipe = self.recipe
        labels = labels[:, self.pressed]
        loss = hidden.new_zeros(())
        if recipe.mean_penalty or recipe.covariance_penalty:
            means, covariances = moment_gaps(hidden, labels, bool(recipe.covariance_penalty))
            loss = recipe.mean_penalty * means + recipe.covariance_penalty * covariances
        if recipe.adversary:
            if self.adversary is None or step % recipe.refit_every == 0:
                with torch.no_grad():
                    rows, fresh = self._batch(_ADVERSARY_BATCH)
                    self.adversary = Adversary(
                        fresh.relu(),
                        self.labels[rows, self.pressed[0]],
                        recipe.adversary == "quadratic",
                    )
            loss = loss + recipe.adversary_strength * self.adversary.penalty(hidden, labels[:, 0])
        return loss
