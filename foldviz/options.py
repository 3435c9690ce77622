"""How to open a source. The window, the command line and Python all fill in this one value."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from foldviz.data.rows import Roles
from foldviz.devices import DEVICES
from foldviz.errors import InputError, unknown

# Those that describe the table that a head is trained on.
DATA_OPTIONS = ("data", "text", "features", "group", "split", "encoder", "device")
# Those that apply to the rows of any source.
ROW_OPTIONS = ("text", "features", "numeric", "group", "split", "seed", "device")


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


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
    adapter: str | None = _option(None, "a LoRA adapter to apply to the model")
    model: str | None = _option(None, "where a saved study's model is, if it has moved")
    untrained: bool = _option(False, "use the model's architecture with random weights")
    pin: tuple[str, ...] = _option((), "a next token to show; repeat for more")
    device: str = _option("auto", "auto, cpu, cuda or mps")
    layout: str | None = _option(
        None, "the axes of stored arrays, such as rows,layers,units or rows,tokens,units"
    )

    @classmethod
    def given(cls, source: str, options: Mapping[str, Any]) -> "Options":
        """From loose values: None is the default, and a list of names may be one string."""
        chosen: dict[str, Any] = {}
        known = [option.name for option in fields(cls)[1:]]
        for name, option in options.items():
            if name not in known:
                raise unknown("option", name, known)
            if name == "layout" and isinstance(option, tuple | list):
                option = ",".join(option)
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

    def check(self) -> None:
        if self.device not in DEVICES:
            raise unknown("device", self.device, DEVICES)
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError("The seed must be a whole number, and must not be negative.")
        if not isinstance(self.data, str | None):
            raise InputError(
                "data= takes a path. For labels in memory, use from_arrays or from_module."
            )

    def refuse_all_but(self, applying: Collection[str], what: str, in_python: bool = False) -> None:
        """An option that would have no effect is never ignored."""
        for option in fields(self)[1:]:
            given = getattr(self, option.name)
            is_default = type(given) is type(option.default) and given == option.default
            if option.name not in applying and not is_default:
                spelt = f"{option.name}=" if in_python else _flag(option.name)
                raise InputError(f"{spelt} does not apply to {what}. Leave it out.")

    def arguments(self) -> list[str]:
        """The same options as words of a command line."""
        words = [self.source]
        for option in fields(self)[1:]:
            given, flag = getattr(self, option.name), _flag(option.name)
            if given == option.default:
                continue
            if option.name == "pin":
                words += [f"{flag}={token}" for token in given]
            else:
                text = ",".join(given) if isinstance(given, tuple) else given
                words.append(flag if given is True else f"{flag}={text}")
        return words
