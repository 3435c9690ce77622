"""What a study holds: its network, rows and results, and the layer at hand."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, cast

import numpy as np

from foldviz.audit.workbench import Workbench
from foldviz.data.labels import Classes, classes_of
from foldviz.data.rows import Rows
from foldviz.devices import using_device
from foldviz.errors import InputError, unknown
from foldviz.memory import METHOD_VERSION, Memory, Method, remembered
from foldviz.networks.outputs import Followed, follow, own_output
from foldviz.networks.protocol import Description, Network
from foldviz.networks.stored import StoredNetwork
from foldviz.options import Options
from foldviz.patching.site import Site
from foldviz.probes.sample import make_sample, sampled_parts
from foldviz.values import Array, digest, encode
from foldviz.view import Bookmark, View

Output = str | Sequence[str] | None


class StudyState:
    def __init__(
        self,
        name: str,
        network: Network,
        rows: Rows,
        options: Options | None = None,
        device: str = "auto",
    ) -> None:
        self.name, self.network, self.rows = name, network, rows
        self.options, self.device = options, device
        # Every field counts: a result may read any column, or quote the name of a class.
        self.key = digest(METHOD_VERSION, device, encode((network.description, rows), digest))
        self.memory = Memory(self.key if options else None)
        self.inputs: frozenset[Path] = frozenset()  # no output replaces these; never saved
        self.view: View | None = None
        self.bookmarks: tuple[Bookmark, ...] = ()
        self._bench: Workbench | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_bench": None}

    def __repr__(self) -> str:
        return f"<Study {self.name}: {self.description.summary}; {len(self.rows):,} rows>"

    @property
    def is_runnable(self) -> bool:
        return not self.description.cannot_run and bool(self.description.outputs)

    @property
    def is_portable(self) -> bool:
        """Whether it can be sent to another process cheaply: no live module, no large arrays."""
        if isinstance(self.network, StoredNetwork):
            return sum(getattr(layer, "nbytes", 0) for layer in self.network.layers.values()) < 2e8
        return not self.description.is_live

    @property
    def description(self) -> Description:
        return self.network.description

    @property
    def layers(self) -> list[str]:
        return list(self.description.layers)

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.rows.features]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, left out or sampled."""
        used, split = sum(map(len, self.parts)), self.rows.split
        sampled = used < len(split.train) + len(split.validation) + len(split.test)
        note = (
            f"Probes use a stratified sample of {used:,} rows, {len(self.parts[2]):,} of them "
            "held out."
        )
        return (*self.description.notes, *self.rows.notes, *[note] * sampled)

    @cached_property
    def parts(self) -> tuple[Array, Array, Array]:
        """The training, validation and held-out rows that probes use."""
        return sampled_parts(self.rows)

    def prepare(self) -> None:
        """Work out now what a window reads at once, so that its own thread need not."""
        _ = self.parts, self.accuracies

    def working(self) -> AbstractContextManager[None]:
        return using_device(self.device)

    def site(self, layer: str) -> Site:
        if layer not in self.description.layers:
            raise unknown("layer", layer, self.layers)
        return Site(self.network, layer)

    def activations(self, layer: str) -> Array:
        return self.network.activations(self.site(layer).layer)

    def bench(self, layer: str) -> Workbench:
        """Only the latest layer is kept, so memory does not grow with their number."""
        bench = self._bench
        if bench is None or bench.site.layer != layer:
            bench = self._bench = None
            sample = make_sample(self.activations(layer), self.rows, self.parts)
            cells = len(self.layers) * len(self.features)
            bench = self._bench = Workbench(self.site(layer), self.rows, sample, cells)
        return bench

    def _index(self, feature: str) -> int:
        return self.features.index(self.rows.feature(feature).name)

    def _runnable(self, layer: str) -> Site:
        if not self.is_runnable:
            raise InputError(self.description.cannot_run or "The model has no outputs to watch.")
        return self.site(layer)

    def followed(self, feature: str | None, output: Output = None) -> Followed | None:
        names = output_names(output)
        return follow(self.description, names) if names else self._own_outputs.get(feature or "")

    @cached_property
    def _own_outputs(self) -> dict[str, Followed | None]:
        outputs = self.network.outputs()
        return {
            feature.name: own_output(self.description, outputs, self.rows, feature)
            for feature in self.rows.features
        }

    @cached_property
    def accuracies(self) -> dict[str, float]:
        """The model's own held-out accuracy, for each binary feature that has an output."""
        found, test = {}, self.rows.split.test
        for feature in self.rows.features:
            followed, known = self.followed(feature.name), test[~np.isnan(feature.values[test])]
            if followed and len(known) and not feature.numeric:
                found[feature.name] = float(
                    np.mean(
                        followed.verdict(self.network.outputs()[known]) == feature.values[known]
                    )
                )
        return found

    @remembered(lasting=False, costly=False)
    def classes(self, column: str) -> Classes:
        return classes_of(self.rows.column(column))


def shared_across_depths(method: Method) -> Method:
    """Where a deeper search has nothing to add, the deep answer is the ordinary one."""

    @wraps(method)
    def answer(study: Any, **arguments: Any) -> Any:
        cell = arguments["layer"], arguments["feature"], arguments.get("output")
        if arguments["deep"] and not study.diagnose(*cell, deep=False).can_go_deeper:
            return getattr(study, method.__name__)(**arguments | {"deep": False})
        return method(study, **arguments)

    return cast(Method, answer)


def output_names(output: Output) -> tuple[str, ...] | None:
    if output is None:
        return None
    return (str(output),) if isinstance(output, str | int) else tuple(output)
