"""A network as a saved study holds it: a record, and its layers as members of the archive."""

from typing import Any, Protocol

from foldviz.core.values import Array, value
from foldviz.models.description import Description

NO_MODEL = "These are stored activations, so there is no model to run."
THUMBNAILS = "thumbnails"  # of the images that are a network's rows; stored as one more layer


@value("SavedNetwork")
class SavedNetwork:
    """Each kind of network fills its own fields: an `mlp` with the name of its `encoder`, a
    reference to a `transformer`, or two `parts`. A network that cannot run has only `outputs`."""

    description: Description
    outputs: Array | None = None
    mlp: Any = None  # an `Mlp`, whose module imports this one
    encoder: str | None = None
    transformer: dict[str, Any] | None = None
    parts: tuple[SavedNetwork, ...] = ()


class Folders(Protocol):
    """Turns the paths of models and images into names that a study may hold, and back."""

    def saved(self, name: str | None) -> str | None:
        """A folder's name with no absolute path in it. A name on the hub stays as it is."""

    def found(self, saved: str | None, is_adapter: bool = False) -> str | None:
        """Where a model or an adapter with that saved name is now."""

    def was_given(self, name: str) -> bool:
        """Whether the user named this model when opening the study."""

    def images(self, saved: str) -> str:
        """Where a folder of images with that saved name is now."""


def member_name(description: Description, layer: str) -> str:
    """Where a layer lies in the archive."""
    # With the key in the name, a study never reads layers from a file saved over its own.
    number = [*description.layers, THUMBNAILS].index(layer)
    return f"layers/{description.key}/{number}"
