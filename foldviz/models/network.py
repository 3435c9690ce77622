"""What foldviz asks of a network. A network is bound to the rows that it was opened on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from typing import Protocol

import numpy as np

from foldviz.core.errors import InputError
from foldviz.core.progress import tracked
from foldviz.core.site import Site
from foldviz.core.values import Array
from foldviz.models.description import Description
from foldviz.models.saved import NO_MODEL, Folders, SavedNetwork, member_name

# From a site's states (rows, units) to several edited versions (versions, rows, units).
type Edit = Callable[[Array], Array]


class Ability(Enum):
    """What only some networks can do."""

    ANSWER_IN_TOKENS = auto()  # its whole answer is a vocabulary, of which it tracks a few
    CONTINUE_TEXT = auto()
    LOAD_WEIGHTS = auto()  # it loads its weights on demand, and they may be large
    READ_POSITIONS = auto()
    SHOW_IMAGES = auto()


@dataclass(frozen=True)
class Run:
    """`outputs` are (rows, outputs), and the `states` at each site that was read (rows, units)."""

    outputs: Array
    states: dict[Site, Array]


class Positions(Protocol):
    """A few token positions, called places, in each of some inputs. `has` (places, inputs) says
    which of them each input has."""

    names: list[str]
    has: Array

    def states(self, layer: str) -> Array:
        """(places, inputs, units)."""

    def unchanged(self, place: int, inputs: Array) -> Array:
        """(inputs, outputs): the answers that a change at that place is measured from."""

    def answers(self, layer: str, inputs: Array, changes: Array) -> Array:
        """From (places, versions, inputs, units) to (places, versions, inputs, outputs)."""


class Network(ABC):
    description: Description

    @abstractmethod
    def is_portable(self) -> bool:
        """Whether it can be sent to another process cheaply."""

    def is_instant(self, layer: str) -> bool:
        """Whether resuming from `layer` is quick enough to do for every frame."""
        return False

    def is_cheap(self, layer: str) -> bool:
        """Whether thousands of rows can be resumed from `layer` while the user waits."""
        return self.is_instant(layer)

    def can(self, ability: Ability) -> bool:
        return False

    @abstractmethod
    def activations(self, layer: str) -> Array:
        """(rows, units), pooled; possibly memory-mapped, and never to be written to."""

    @abstractmethod
    def outputs(self) -> Array:
        """(rows, outputs)."""

    @abstractmethod
    def run(self, rows: Array, edits: Mapping[Site, Edit], reads: Sequence[Site] = ()) -> Run:
        """One pass, with one version of each edit. A site is read after any edit of it."""

    @abstractmethod
    def resume(self, layer: str, rows: Array, edit: Edit) -> Array:
        """The outputs (versions, rows, outputs) for many edits of one layer. What comes before
        that layer is not run again, so this is far quicker than a `run` for each."""

    @abstractmethod
    def gradients(self, layer: str, rows: Array, weights: Array) -> Array:
        """Of the outputs weighted by `weights` (rows, outputs), with respect to the layer."""

    @abstractmethod
    def on_texts(self, texts: Sequence[str]) -> Network:
        """The same network, bound to these texts instead."""

    def whole_answers(self, layer: str, rows: Array, edit: Edit) -> Array:
        """As `resume`; but for a language model, over the whole vocabulary."""
        return self.resume(layer, rows, edit)

    def tracked(self, whole_answers: Array) -> Array:
        """The network's outputs, picked out of what `whole_answers` gave."""
        return whole_answers

    def answer_names(self, answers: Sequence[int]) -> list[str]:
        return [self.description.outputs[at] for at in answers]

    def continued(
        self, layer: str, row: int, change: Array, new: tuple[int, ...], count: int
    ) -> tuple[tuple[int, ...], str]:
        """Continue a row's text with `change` added to the layer. `new` holds the tokens generated
        so far; returns those with up to `count` more, and their text."""
        raise InputError("Continuing a text needs a language model.")

    def by_position(self, inputs: Array) -> tuple[Positions, Description]:
        """The token positions of these inputs, and a description of the layers that have any."""
        raise InputError("A map by position needs a model that runs on texts.")

    def tokens_of(self, text: str) -> tuple[list[str], list[str], dict[str, Array]]:
        """Where rows are tokens: the name of each in a new text, that text with the token marked,
        and their states."""
        raise InputError("This model has no tokenizer to split a text with.")

    def position_of(self, row: int) -> int | None:
        """Where rows are tokens of texts: which token of its text a row is."""
        return None

    def thumbnails(self, rows: Array) -> Array:
        """(rows, side, side, 3) bytes."""
        raise InputError("The rows of this model are no images.")

    def unload(self) -> None:  # noqa: B027
        """Free any weights that can be loaded again."""

    def saved(self, folders: Folders) -> SavedNetwork:
        """Its record in a saved study. By default it comes back as stored activations, which
        cannot run. A kind that overrides this is also `Restorable`."""
        description = replace(self.description, cannot_run=NO_MODEL, cannot_read_text=NO_MODEL)
        return SavedNetwork(description, self.outputs())

    def saved_layers(self) -> Iterator[tuple[str, Array]]:
        """The arrays to store beside that record, each with its name in the archive."""
        return self._as_members(list(self.description.layers))

    def _as_members(self, layers: Sequence[str]) -> Iterator[tuple[str, Array]]:
        """One at a time, since the layers together may not fit in memory."""
        for layer in tracked(layers, "Saving layers"):
            yield member_name(self.description, layer), self.activations(layer)


def edits_for_batch(edits: Mapping[Site, Edit], indices: Array, count: int) -> dict[Site, Edit]:
    """Edits of all `count` rows, as edits of the batch that holds those at `indices`. An edit may
    differ from row to row, but never mixes rows, so the others can stand as zeros."""

    def narrowed(edit: Edit, x: Array) -> Array:
        every_row = np.zeros((count, x.shape[1]), x.dtype)
        every_row[indices] = x
        return edit(every_row)[:, indices]

    return {site: partial(narrowed, edit) for site, edit in edits.items()}


def joined_runs(parts: Sequence[Run], places: Sequence[Array]) -> Run:
    """One run from those of several batches, whose rows belong at `places`."""
    order = np.concatenate(places).argsort()
    states = {
        site: np.concatenate([part.states[site] for part in parts])[order]
        for site in parts[0].states
    }
    return Run(np.concatenate([part.outputs for part in parts])[order], states)


def whole_layer(site: Site, description: Description) -> str:
    """The site's layer, checked for a network that has no heads or positions to choose from."""
    if site.head is not None or site.position is not None:
        raise InputError(f"{description.summary} has no heads or positions to choose from.")
    width = description.layers[description.checked(site.layer)]
    if site.neuron is not None and not 0 <= site.neuron < width:
        raise InputError(f"{site.layer} has units 0 to {width - 1}, and not {site.neuron}.")
    return site.layer


class Visits:
    """The edits and reads of one run, for a network whose layers are pooled vectors."""

    def __init__(
        self, description: Description, edits: Mapping[Site, Edit], reads: Sequence[Site]
    ) -> None:
        self._edits = edits
        self._reads = reads
        self.layers = {whole_layer(site, description) for site in (*edits, *reads)}
        self.states: dict[Site, Array] = {}

    def at(self, layer: str, x: Array) -> Array:
        """The layer's rows, edited."""
        x = x.copy()
        for site, edit in self._edits.items():
            if site.layer == layer:
                x[:, _units(site)] = edit(x[:, _units(site)])[0]
        self.states |= {site: x[:, _units(site)] for site in self._reads if site.layer == layer}
        return x


def _units(site: Site) -> slice:
    return slice(None) if site.neuron is None else slice(site.neuron, site.neuron + 1)
