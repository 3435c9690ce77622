"""How a text becomes a row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Observation:
    """`date` is the day that a chat template prints, if it prints one. With `counts_first`, a
    decoder's first token is treated like any other."""

    pooling: str
    chat: bool = False
    date: str | None = None
    counts_first: bool = False


def cut_note(count: int, limit: int) -> list[str]:
    return [f"{count:,} texts are longer than {limit} tokens and were cut."] if count else []
