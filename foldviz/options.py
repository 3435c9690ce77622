"""How to open a source. The window, the command line and Python all fill in this one value."""

import csv
import io
import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from typing import Any

from foldviz.core.devices import DEVICES, DTYPES
from foldviz.core.errors import InputError, reading, unknown
from foldviz.core.quantities.names import name_key
from foldviz.core.quantities.numbers import is_number
from foldviz.io.rows.roles import NONE, Roles

# Those that describe the table that a head is trained on.
DATA_OPTIONS = ("data", "text", "features", "group", "split", "encoder", "device")
# Those that apply to the rows of any source.
ROW_OPTIONS = (
    "text",
    "features",
    "numeric",
    "cyclic",
    "order",
    "pair",
    "group",
    "split",
    "seed",
    "device",
)
# Those whose flag is given once for each of their values.
REPEATED = ("pin", "cyclic", "order", "pair")


def _as_words(name: str, given: Any) -> tuple[str, ...]:
    """A list of names as Python callers may give it, in the command line's spelling."""
    if isinstance(given, str):
        return (given,) if name in REPEATED else tuple(given.split(","))
    if isinstance(given, Mapping) and name == "order":
        return tuple(f"{column}={_csv_line(values)}" for column, values in given.items())
    if isinstance(given, Mapping):
        return tuple(key if period is None else f"{key}={period}" for key, period in given.items())
    words = tuple(one if isinstance(one, str) else ",".join(one) for one in given)
    return (",".join(words),) if name == "pair" and words and "," not in words[0] else words


def _period(text: str) -> tuple[str, float | None]:
    name, equals, number = text.partition("=")
    if equals and not (is_number(number) and 0 < float(number.replace("−", "-")) < math.inf):
        raise InputError(f"The period in {text} must be a positive number, as in {name}=24.")
    return name, float(number) if equals else None


def _csv_line(values: Any) -> str:
    if values is None or isinstance(values, str):
        return values or NONE
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(values)
    return line.getvalue() or NONE


def _order(text: str) -> tuple[str, tuple[str, ...]]:
    """A value that holds a comma is put in double quotes, as in a CSV file."""
    name, _, listed = text.partition("=")
    if listed.strip() == NONE:
        return name, ()
    with reading(f"The order of {name}", "values separated by commas"):
        values = tuple(map(str.strip, next(csv.reader([listed], skipinitialspace=True))))
    if len(values) < 2 or not all(values) or len(set(map(name_key, values))) < len(values):
        raise InputError(
            f"An order lists each value once, as in --order {name}=small,medium,large."
        )
    return name, values


def _option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    source: str
    data: str | None = _option(
        None, "a table of texts or images with labels, or a folder of such tables or of images"
    )
    text: str | None = _option(None, "the column of texts, or of paths to images")
    features: tuple[str, ...] | None = _option(None, "the columns to probe, separated by commas")
    numeric: tuple[str, ...] = _option(
        (), "numeric columns to score by R², besides the default features"
    )
    cyclic: tuple[str, ...] = _option(
        (), "a column that comes round again, as in hour=24; repeat for more"
    )
    pair: tuple[str, ...] = _option(
        (), "two numeric columns that go together, as in latitude,longitude; repeat for more"
    )
    order: tuple[str, ...] = _option(
        (), "a column's values in order, as in size=S,M,L, or size=none; repeat for more"
    )
    group: str | None = _option(None, "a column whose rows stay on one side of the split")
    split: str | None = _option(None, "the column of train, validation and test, or 'none'")
    seed: int = _option(0, "the seed of the split")
    encoder: str | None = _option(None, "the sentence encoder in front of an MLP")
    encoder_layers: bool = _option(False, "show the encoder's own layers ahead of the MLP")
    activation: str | None = _option(None, "an MLP's activation function (default: relu)")
    pooling: str | None = _option(
        None, "mean, first, last, the [[marked]] word's token, or tokens for a row each"
    )
    parts: tuple[str, ...] = _option((), "attention, mlp or both: also what they add in each block")
    layers: tuple[str, ...] = _option((), "capture only these layers, separated by commas")
    table: str | None = _option(None, "tokens or positions: open that table of embeddings")
    chat: bool = _option(False, "wrap each text in the model's chat template")
    adapter: str | None = _option(None, "a LoRA adapter to apply to the model")
    model: str | None = _option(None, "where a saved study's model is, if it has moved")
    untrained: bool = _option(False, "use the model's architecture with random weights")
    pin: tuple[str, ...] = _option((), "a next token to show; repeat for more")
    device: str = _option("auto", "auto, cpu, cuda or mps")
    dtype: str = _option("auto", "float32, bfloat16 or float16; auto is the model's own on a GPU")
    sample: int | None = _option(
        None, "run the model on only so many of the table's rows, at random"
    )
    layout: str | None = _option(
        None, "the axes of stored arrays, such as rows,layers,units or rows,tokens,units"
    )

    @classmethod
    def given(cls, source: str, options: Mapping[str, Any]) -> Options:
        """From loose values: None is the default, and a list of names may be one string."""
        chosen: dict[str, Any] = {}
        known = [option.name for option in fields(cls)[1:]]
        for name, option in options.items():
            if name not in known:
                raise unknown("option", name, known)
            if name == "layout" and isinstance(option, tuple | list):
                option = ",".join(option)
            if name in ("features", "numeric", "parts", "layers", *REPEATED) and option is not None:
                option = _as_words(name, option)
            if option is not None:
                chosen[name] = os.fspath(option) if isinstance(option, os.PathLike) else option
        return cls(source, **chosen)

    @property
    def roles(self) -> Roles:
        periods = dict(_period(part) for one in self.cyclic for part in one.split(","))
        pairs = tuple(tuple(map(str.strip, pair.split(","))) for pair in self.pair)
        if any(len(pair) != 2 for pair in pairs):
            raise InputError("A pair is two columns, as in --pair latitude,longitude.")
        return Roles(
            text=self.text,
            features=self.features,
            group=self.group,
            split=self.split,
            numeric=self.numeric,
            periods=periods,
            pairs=pairs,
            orders=dict(map(_order, self.order)),
        )

    @property
    def roles_with_text(self) -> Roles:
        """For a source whose model reads the rows' texts."""
        return replace(self.roles, needs_text=True)

    def check(self) -> None:
        if self.device not in DEVICES:
            raise unknown("device", self.device, DEVICES)
        if self.dtype not in DTYPES:
            raise unknown("dtype", self.dtype, DTYPES)
        if self.sample is not None and not (isinstance(self.sample, Integral) and self.sample > 0):
            raise InputError("--sample takes a whole number of rows, above 0.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError("The seed must be a whole number, and must not be negative.")
        if not isinstance(self.data, str | None):
            raise InputError(
                "Here data= takes a path. Only foldviz.open also takes a table in memory."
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
            given = getattr(self, option.name)
            flag = _flag(option.name)
            if given == option.default:
                continue
            if option.name in REPEATED:
                words += [f"{flag}={token}" for token in given]
            else:
                text = ",".join(given) if isinstance(given, tuple) else given
                words.append(flag if given is True else f"{flag}={text}")
        return words
