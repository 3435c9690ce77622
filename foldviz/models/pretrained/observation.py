"""How a text becomes a row."""

from dataclasses import dataclass

PARTS = ("attention", "mlp")  # of a block
TABLES = ("tokens", "positions")  # of embeddings
TABLE = "table"  # the name of the one layer in a study of such a table


@dataclass(frozen=True)
class Observation:
    """`date` is the day that a chat template prints, if it prints one. With `counts_first`, a
    decoder's first token is treated like any other. `parts` of each block are watched too; or only
    the `layers` named, or only the embeddings from a `table`. Studies saved in format 2
    took their parts by name alone, without `checks_parts`."""

    pooling: str
    chat: bool = False
    date: str | None = None
    counts_first: bool = False
    parts: tuple[str, ...] = ()
    layers: tuple[str, ...] = ()
    table: str | None = None
    checks_parts: bool = False


def cut_note(count: int, limit: int) -> list[str]:
    texts = "1 text was" if count == 1 else f"{count:,} texts were"
    return [f"{texts} longer than {limit} tokens, and cut."] if count else []
