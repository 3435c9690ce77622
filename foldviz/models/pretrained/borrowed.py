"""A model that the user has already loaded, in the place of a checkpoint's files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldviz.core.errors import InputError
from foldviz.models.network import Network
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.kinds import SENTENCE
from foldviz.models.saved import SavedNetwork

if TYPE_CHECKING:
    from foldviz.models.pretrained.model import Pretrained
    from foldviz.models.pretrained.weight_watch import WeightWatch

_NOT_SAVED = (
    "This study was made from a model loaded in Python, which is not saved with it. Probes, shapes "
    "and figures work; to steer, patch or type a sentence, give the model to foldviz.open again."
)


@dataclass(frozen=True, eq=False)
class Loan:
    """`loaded` runs on a stand-in for the user's model. `originals` gives the user's own module
    for each of the stand-in's."""

    loaded: Pretrained
    originals: dict[Any, Any]
    watch: WeightWatch

    def checked(self) -> Pretrained:
        if self.watch.has_changed():
            raise InputError(
                f"The weights of {self.loaded.title} have been changed or moved since this study "
                "was opened, so its activations no longer belong to them. Call foldviz.open again."
            )
        return self.loaded


@dataclass(frozen=True, kw_only=True)
class Borrowed(Checkpoint):
    """Its `version` is new at each opening. No file vouches for its weights or its code, so no
    earlier capture may stand for it."""

    loan: Loan

    def folders(self) -> list[Path]:
        return []

    def notes(self) -> list[str]:
        return self._dtype_notes()

    def takes_images(self) -> bool:
        return False

    def prints_the_date(self, chat: bool) -> bool:
        loaded = self.loan.loaded
        is_templated = chat or loaded.kind == SENTENCE
        return is_templated and "strftime_now" in str(loaded.tokenizer.chat_template)


def without_its_model(network: Network) -> SavedNetwork:
    """The record of a borrowed model's network, which comes back as stored activations. The
    model's name is no reference to it: the weights may have been trained further."""
    description = replace(
        network.description,
        notes=(*network.description.notes, _NOT_SAVED),
        cannot_run=_NOT_SAVED,
        cannot_read_text=_NOT_SAVED,
    )
    return SavedNetwork(description, network.outputs())
