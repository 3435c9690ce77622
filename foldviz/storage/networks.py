"""The kinds of network that a saved study can hold. Each kind saves and restores itself."""

from pathlib import Path

from foldviz.io.rows.rows import Rows
from foldviz.models.headed import HeadedNetwork
from foldviz.models.mlp import MlpNetwork
from foldviz.models.network import Network
from foldviz.models.pretrained.network import TransformerNetwork
from foldviz.models.pretrained.table import TableNetwork
from foldviz.models.restoring import Restorable, StudyFile
from foldviz.models.saved import SavedNetwork
from foldviz.models.stored import StoredNetwork
from foldviz.storage.places import ModelPlaces

KINDS: tuple[type[Restorable], ...] = (
    HeadedNetwork,
    MlpNetwork,
    TableNetwork,
    TransformerNetwork,
    StoredNetwork,  # last, since it takes any record
)


def restored_network(
    saved: SavedNetwork, path: Path, rows: Rows, device: str, places: ModelPlaces
) -> Network:
    return StudyFile(path, rows, device, places, KINDS).network(saved)
