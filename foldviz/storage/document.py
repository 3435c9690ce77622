"""What a `.foldviz` file holds, in the current format."""

from typing import Any

from foldviz.core.values import value
from foldviz.io.rows.rows import Rows
from foldviz.models.saved import SavedNetwork
from foldviz.questions.store import Measurement

FORMAT_VERSION = 3  # rises with any change that needs a migration


@value("SavedStudy")
class SavedStudy:
    """A view is held as its JSON, and a bookmark as its name and that."""

    name: str
    network: SavedNetwork
    rows: Rows
    measurements: dict[str, Measurement]
    view: dict[str, Any] | None
    bookmarks: tuple[tuple[str, dict[str, Any]], ...]
