"""Which models are loaded. Studies of one model share it, and it is freed with the last of them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from foldviz.core.errors import TooLarge
from foldviz.core.progress import report
from foldviz.core.values import named_fields
from foldviz.models.pretrained.borrowed import Borrowed
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.room import give_back_memory

if TYPE_CHECKING:
    from foldviz.models.pretrained.model import Pretrained


@dataclass
class Seat:
    """A model's place in memory. `passes` are recent runs of it, which a patch can resume."""

    model: Pretrained | None = None
    passes: dict[Any, Any] = field(default_factory=dict)

    def vacate(self) -> None:
        self.model = None
        self.passes.clear()


_seats: WeakValueDictionary[tuple[Any, ...], Seat] = WeakValueDictionary()


def seat_of(source: Checkpoint) -> Seat:
    """Only checkpoints hold a seat, so it goes when the last network that has one does."""
    seat = _seats.setdefault(tuple(named_fields(source).values()), Seat())
    source.hold(seat)
    return seat


def load(source: Checkpoint) -> Pretrained:
    """Other models give way if there is no room beside them. They are loaded again when needed."""
    seat = seat_of(source)
    if isinstance(source, Borrowed):
        seat.model = source.loan.checked()
    if seat.model is None:
        source.folders()  # a missing model is reported before the libraries take seconds to import
        report(f"Loading {source.title}")
        seat.model = _beside_the_others(source) or _alone(source)
    return seat.model


def unload(source: Checkpoint) -> None:
    seat = seat_of(source)
    if seat.model is not None:
        seat.vacate()
        give_back_memory()


def _beside_the_others(source: Checkpoint) -> Pretrained | None:
    from foldviz.models.pretrained.model import load_pretrained

    try:
        return load_pretrained(source)
    except TooLarge:
        return None


def _alone(source: Checkpoint) -> Pretrained:
    from foldviz.models.pretrained.model import load_pretrained

    for seat in list(_seats.values()):
        seat.vacate()
    give_back_memory()
    return load_pretrained(source)
