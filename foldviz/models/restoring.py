"""What a kind of network is given to rebuild itself from a saved study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from foldviz.io.arrays.stored import FileArray
from foldviz.io.rows.rows import Rows
from foldviz.models.description import Description
from foldviz.models.network import Network
from foldviz.models.saved import Folders, SavedNetwork, member_name


class Restorable(Protocol):
    """A kind of network that can read back what its `Network.saved` wrote."""

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        """Whether the record is of this kind."""

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> Network:
        """This must neither load a model nor import torch, so that a study opens at once."""


@dataclass(frozen=True)
class StudyFile:
    """A saved study that is being opened. Its models will run on `device`."""

    path: Path
    rows: Rows
    device: str
    folders: Folders
    kinds: Sequence[type[Restorable]]

    def network(self, saved: SavedNetwork) -> Network:
        """Restored by the first of the `kinds` that recognises the record."""
        kind = next(kind for kind in self.kinds if kind.recognises(saved))
        return kind.restored(saved, self)

    def layer(self, description: Description, name: str) -> FileArray:
        """It is read from the file only when it is needed."""
        return FileArray(self.path, member_name(description, name))

    def layers(self, description: Description) -> dict[str, FileArray]:
        return {name: self.layer(description, name) for name in description.layers}
