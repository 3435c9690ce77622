"""How to open a source. The window, the command line and Python all fill in this one value."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from foldviz.data.rows import Roles


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Options:
    source: str
    data: str | None = _option(
        None, "a table of texts and labels, or a folder of train and test tables"
    )
    text: str | None = _option(None, "the column of texts")
    features: tuple[str, ...] | None = _option(None, "the columns to probe, separated by commas")
    numeric: tuple[str, ...] = _option(
        (), "numeric columns to score by R², besides the default features"
    )
    group: str | None = _option(None, "a column whose rows stay on one side of the split")
    split: str | None = _option(None, "the column of train, validation and test, or 'none'")
    seed: int = _option(0, "the seed of the split")
    encoder: str | None = _option(None, "the sentence encoder in front of an MLP")
    encoder_layers: bool = _option(False, "show the encoder's own layers ahead of the MLP")
    activation: str | None = _option(None, "an MLP's activation function (default: relu)")
    pooling: str | None = _option(None, "mean, first, last, or the [[marked]] word's token")
    chat: bool = _option(False, "wrap each text in the model's chat template")
    adapter: str | None = _option(None, "a LoRA adapter to merge into the model")
    untrained: bool = _option(False, "use the model's architecture with random weights")
    pin: tuple[str, ...] = _option((), "a next token to show; repeat for more")
    device: str = _option("auto", "auto, cpu, cuda or mps")

    @classmethod
    def given(cls, source: str, options: Mapping[str, Any]) -> "Options":
        """From loose values: None is the default, and a list of names may be one string."""
        chosen: dict[str, Any] = {}
        for name, option in options.items():
            if name in ("features", "numeric", "pin") and option is not None:
                separated = (
                    option.split(",") if isinstance(option, str) and name != "pin" else option
                )
                option = (separated,) if isinstance(separated, str) else tuple(separated)
            if option is not None:
                chosen[name] = os.fspath(option) if isinstance(option, os.PathLike) else option
        return cls(source, **chosen)

    @property
    def roles(self) -> Roles:
        return Roles(self.text, self.features, self.group, self.split, self.numeric)

    def arguments(self) -> list[str]:
        """The same options as words of a command line."""
        words = [self.source]
        for option in fields(self)[1:]:
            given, flag = getattr(self, option.name), "--" + option.name.replace("_", "-")
            if given == option.default:
                continue
            if option.name == "pin":
                words += [f"{flag}={token}" for token in given]
            else:
                text = ",".join(given) if isinstance(given, tuple) else given
                words.append(flag if given is True else f"{flag}={text}")
        return words
