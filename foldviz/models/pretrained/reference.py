"""A saved study holds no transformer's weights, only a reference to its checkpoint."""

from typing import Any

from foldviz.models.description import Description
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import Folders

# In units. From this width a model has over a billion weights, too many to download unasked.
_WIDEST_FETCHED = 2048


def saved_checkpoint(checkpoint: Checkpoint, folders: Folders) -> dict[str, Any]:
    return {
        "name": folders.saved(checkpoint.name),
        "adapter": folders.saved(checkpoint.adapter),
        "untrained": checkpoint.untrained,
        "dtype": checkpoint.captured_in,
    }


def restored_checkpoint(
    source: dict[str, Any], description: Description, file: StudyFile
) -> Checkpoint:
    """`source` is what `saved_checkpoint` gave."""
    name = file.folders.found(source["name"])
    assert name is not None
    adapter = file.folders.found(source["adapter"], is_adapter=True)
    dtype = source.get("dtype", "float32")
    is_large = max(description.layers.values()) >= _WIDEST_FETCHED and not description.takes_images
    return Checkpoint(
        name,
        adapter,
        source["untrained"],
        file.device,
        # A model's files may differ from when it was last loaded, so each study loads it afresh.
        version=description.key,
        dtype=dtype,
        captured_in=dtype,
        is_kept_local=is_large and not file.folders.was_given(name),
    )
