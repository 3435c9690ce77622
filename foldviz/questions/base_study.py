"""What every question is asked of: a network, its rows, and the answers so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from foldviz.audit.layer_sample import LayerSample
from foldviz.core.devices import DeviceMatrix, device_matrix
from foldviz.core.errors import InputError
from foldviz.core.values import Array, digest, encode
from foldviz.core.variables.variable import Variable
from foldviz.find.hidden.sought import SHAPES
from foldviz.find.manifolds.manifold import MANIFOLDS
from foldviz.intervene.point import PatchPoint
from foldviz.io.rows.rows import Rows
from foldviz.models.description import Description
from foldviz.models.network import Network
from foldviz.models.outputs import TargetLogit, follow, own_output
from foldviz.numerics.probes.sample import make_sample
from foldviz.questions.store import Store, recent

type Output = str | Sequence[str] | None
type OutputNames = tuple[str, ...] | None


class BaseStudy:
    def __init__(self, network: Network, rows: Rows, device: str, is_cached: bool) -> None:
        self.network = network
        self.rows = rows
        self.device = device
        # Every field counts: a result may read any column, or quote the name of a class.
        self.key = digest(device, encode((network.description, rows), digest))
        finders = [*SHAPES, *(kind.recognise for kind in MANIFOLDS if kind.recognise)]
        # The cache cannot tell when the code of someone's own shape has changed.
        self._has_own_shapes = not all(one.__module__.startswith("foldviz.") for one in finders)
        self.store = Store(self.key if is_cached and not self._has_own_shapes else None)
        self._layer_sample: LayerSample | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_layer_sample": None}

    @property
    def description(self) -> Description:
        return self.network.description

    @property
    def layers(self) -> list[str]:
        return list(self.description.layers)

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.rows.features]

    def activations(self, layer: str) -> Array:
        return self.network.activations(self.description.checked(layer))

    @cached_property
    def _own_logits(self) -> dict[str, TargetLogit | None]:
        outputs = self.network.outputs()
        return {
            feature.name: own_output(self.description, outputs, self.rows, feature)
            for feature in self.rows.features
        }


def layer_sample(study: BaseStudy, layer: str) -> LayerSample:
    """Only the latest layer is kept, so memory does not grow with their number."""
    sampled = study._layer_sample
    if sampled is None or sampled.point.layer != layer:
        sampled = study._layer_sample = None
        whole = study.activations(layer)
        probed = study.rows.probed
        if len(whole) <= 2 * sum(map(len, probed)):  # a GPU then picks rows faster than the CPU
            whole = device_matrix(whole)
        sample = make_sample(whole, study.rows, probed)
        spare = np.setdiff1d(study.rows.split.train, probed[0], assume_unique=True)
        sampled = study._layer_sample = LayerSample(
            PatchPoint(study.network, layer),
            study.rows,
            sample,
            spare,
            whole if isinstance(whole, DeviceMatrix) else None,
        )
    return sampled


def patch_point(study: BaseStudy, layer: str, typed: Network | None = None) -> PatchPoint:
    """In the study's network, or in the one that it gives for a `typed` text."""
    network = study.network if typed is None else typed
    if not network.description.is_runnable:
        raise InputError(network.description.cannot_run or "The model has no outputs to watch.")
    return PatchPoint(network, study.description.checked(layer))


def target_logit(
    study: BaseStudy, feature: str | None, output: Output = None
) -> TargetLogit | None:
    """The named output or pair, or else the feature's own, if it has one."""
    names = output_names(output)
    return follow(study.description, names) if names else study._own_logits.get(feature or "")


def output_names(output: Output) -> OutputNames:
    return (str(output),) if isinstance(output, str | int) else tuple(output or ()) or None


@recent(costly=False)
def variable(study: BaseStudy, name: str) -> Variable:
    return study.rows.variable(name)


def can_be_sent(study: BaseStudy) -> bool:
    """To another process, which would not know of shapes that were defined in this one."""
    return study.network.is_portable() and not study._has_own_shapes
