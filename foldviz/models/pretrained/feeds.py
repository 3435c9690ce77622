"""From a network's rows to the batches that its model takes: texts, their tokens, or images."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.io.tables.images import open_image, packed_thumbnail
from foldviz.models.pooling import Pooling, Unpooled
from foldviz.models.pretrained import passes
from foldviz.models.pretrained.kinds import CAUSAL
from foldviz.models.pretrained.model import Pretrained
from foldviz.models.pretrained.observation import Observation
from foldviz.models.pretrained.passes import Batch
from foldviz.models.pretrained.places import watched_places
from foldviz.models.pretrained.poolings import FIRST, MEAN
from foldviz.models.pretrained.tokens import Tokens, tokenize

_IMAGES_PER_BATCH = 8  # few, since one image may be hundreds of tokens


class Feed(Protocol):
    """`batches` number the rows that can run together."""

    batches: list[Array]

    def batch(self, rows: Array) -> Batch: ...


class TextFeed:
    def __init__(self, loaded: Pretrained, tokens: Tokens, how: Observation) -> None:
        self.tokens = tokens
        self._loaded = loaded
        self._how = how
        self.batches = passes.rows_by_length(tokens, loaded.core.device.type == "cuda")

    def batch(self, rows: Array) -> Batch:
        return passes.make_batch(self._loaded, self.tokens, rows, self._how)


class ImageFeed:
    """`numbers` gives each image's row in the table, so that an error can name it."""

    def __init__(
        self, loaded: Pretrained, paths: Sequence[Path], how: Observation, numbers: Array | None
    ) -> None:
        if how.pooling not in (MEAN, FIRST) or (how.pooling == FIRST and loaded.stack.is_grid):
            raise InputError(
                "An image is pooled by its mean, or in a transformer by its first token."
            )
        self._loaded = loaded
        self._paths = paths
        self._how = how
        self._numbers = numbers
        shapes = {self._pixels([_blank(size)]).shape for size in ((64, 48), (48, 96))}
        # A processor that keeps each image's proportions gives tensors that cannot be stacked.
        size = _IMAGES_PER_BATCH if len(shapes) == 1 else 1
        self.batches = np.array_split(np.arange(len(paths)), math.ceil(len(paths) / size))
        self._latest: list[Any] = []

    @property
    def thumbnails(self) -> Array:
        """Of the latest batch. Only a capture asks for them; a patch does not."""
        return np.array([packed_thumbnail(image) for image in self._latest])

    def batch(self, rows: Array) -> Batch:
        numbers = [None] * len(rows) if self._numbers is None else self._numbers[rows].tolist()
        images = [
            open_image(self._paths[row], number) for row, number in zip(rows, numbers, strict=True)
        ]
        self._latest = images
        pooling = Pooling(torch.ones(len(rows), 1) if self._how.pooling == FIRST else None)
        return Batch(
            {"pixel_values": self._pixels(images)}, pooling, watched_places(self._loaded, self._how)
        )

    def _pixels(self, images: list[Any]) -> torch.Tensor:
        made = self._loaded.processor(images, return_tensors="pt")["pixel_values"]
        return made.to(self._loaded.stack.trial)


def _blank(size: tuple[int, int]) -> Any:
    from PIL import Image

    return Image.new("RGB", size)


def token_feed(
    loaded: Pretrained, texts: Array, places: Array, how: Observation, to_the_end: bool
) -> TextFeed:
    """One row for each (text, position). A language model answers there, unless `to_the_end`."""
    used, which = np.unique(places[:, 0], return_inverse=True)
    tokens = tokenize(loaded, texts[used].tolist(), how)
    renumbered = np.column_stack([which, places[:, 1]])
    return TextFeed(loaded, tokens.at(renumbered, loaded.kind == CAUSAL and not to_the_end), how)


def every_token(batch: Batch, first: int) -> Batch:
    counted = torch.arange(batch.ids.shape[1]) >= first
    return replace(batch, pooling=Unpooled(counted.float().expand(batch.ids.shape)))
