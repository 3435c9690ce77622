"""A table of token or position embeddings. Its rows are no inputs, but a new text is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foldviz.core.errors import unknown
from foldviz.core.values import digest
from foldviz.io.arrays.stored import as_array
from foldviz.io.cache.capture import Plan
from foldviz.io.cache.entry import Entry
from foldviz.models.description import Description
from foldviz.models.network import Ability
from foldviz.models.pretrained.borrowed import Borrowed, without_its_model
from foldviz.models.pretrained.checkpoint import Checkpoint
from foldviz.models.pretrained.in_memory import load, unload
from foldviz.models.pretrained.observation import TABLE, TABLES, Observation
from foldviz.models.pretrained.opening import open_transformer
from foldviz.models.pretrained.poolings import LAST, MARK, MARKED
from foldviz.models.pretrained.reference import restored_checkpoint, saved_checkpoint
from foldviz.models.restoring import StudyFile
from foldviz.models.saved import Folders, SavedNetwork
from foldviz.models.stored import StoredNetwork

NO_INPUTS = "A table's rows are no inputs to run. Steer a typed sentence, or open a data file."


@dataclass(kw_only=True)
class TableNetwork(StoredNetwork):
    checkpoint: Checkpoint
    table: str

    def is_portable(self) -> bool:
        return super().is_portable() and not isinstance(self.checkpoint, Borrowed)

    def can(self, ability: Ability) -> bool:
        """Whether its model writes text is not known until it is loaded, so it may be tried."""
        return ability in (Ability.CONTINUE_TEXT, Ability.LOAD_WEIGHTS)

    def unload(self) -> None:
        unload(self.checkpoint)

    def on_texts(self, texts: Sequence[str]) -> Any:
        """The model on them, read at the marked token or else the last."""
        how = Observation(MARKED if all(map(MARK.search, texts)) else LAST, table=self.table)
        return open_transformer(self.checkpoint, np.array(texts, object), how)

    def saved(self, folders: Folders) -> SavedNetwork:
        if isinstance(self.checkpoint, Borrowed):
            return without_its_model(self)
        reference = {"source": saved_checkpoint(self.checkpoint, folders), "embeddings": self.table}
        return SavedNetwork(self.description, self.outputs(), transformer=reference)

    @staticmethod
    def recognises(saved: SavedNetwork) -> bool:
        return saved.transformer is not None and "embeddings" in saved.transformer

    @classmethod
    def restored(cls, saved: SavedNetwork, file: StudyFile) -> TableNetwork:
        assert saved.transformer is not None and saved.outputs is not None
        return cls(
            saved.description,
            file.layers(saved.description),
            saved.outputs,
            checkpoint=restored_checkpoint(saved.transformer["source"], saved.description, file),
            table=saved.transformer["embeddings"],
        )


def open_table(source: Checkpoint, kind: str) -> tuple[TableNetwork, list[str]]:
    """The table as a network, and the name of each token."""
    if kind not in TABLES:
        raise unknown("table", kind, TABLES)
    key = digest("table", source.version, kind)
    entry = Entry.for_key(key).fill(partial(_plan, source, kind))
    count, width = entry.layer(TABLE).shape
    summary = f"table of {count:,} {kind} × {width}"
    description = Description(
        key,
        summary,
        {TABLE: width},
        notes=tuple(source.notes()),
        cannot_run=NO_INPUTS,
        reads_marks=True,
    )
    layers = {TABLE: entry.stored(TABLE)}
    outputs = np.zeros((count, 0), np.float32)
    network = TableNetwork(description, layers, outputs, checkpoint=source, table=kind)
    return network, entry.facts()["names"]


def _plan(source: Checkpoint, kind: str) -> Plan:
    loaded = load(source)
    from foldviz.models.pretrained.places import embedding_table
    from foldviz.models.pretrained.vocabulary import written

    table = as_array(embedding_table(loaded, kind)[1].float())
    names = [written(loaded.tokenizer, at) for at in range(len(table))] if kind == "tokens" else []
    return Plan(
        [np.arange(len(table))], lambda _: {TABLE: table}, {"names": names}, "Reading the table"
    )
