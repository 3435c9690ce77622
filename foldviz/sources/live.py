"""A live torch module."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from foldviz.core.errors import InputError, unknown
from foldviz.io.limits import check_size
from foldviz.io.rows.roles import Roles
from foldviz.io.rows.rows import make_rows
from foldviz.io.rows.token_rows import input_identities, make_token_rows, raw_columns
from foldviz.io.tables.table import as_table
from foldviz.models.live.answers import ReadOutput
from foldviz.models.live.feeds import as_batches
from foldviz.models.live.network import ModuleNetwork
from foldviz.models.live.one_token import OneTokenNetwork
from foldviz.models.live.tokens import TokenNetwork
from foldviz.models.live.watched import WatchedModule
from foldviz.models.outputs import infer_outputs
from foldviz.models.pretrained.poolings import EVERY_TOKEN, FIRST, LAST, MEAN
from foldviz.study import Study

_POOLINGS = (MEAN, FIRST, LAST, EVERY_TOKEN)


def module_study(
    model: Any,
    inputs: Any,
    labels: Any,
    layers: Sequence[str] | None,
    outputs: Sequence[str] | None,
    roles: Roles,
    seed: int,
    device: str,
    units: Mapping[str, int],
    read_output: ReadOutput | None,
    pooling: str | None = None,
    position: Any = None,
) -> Study:
    batches, labels = as_batches(model, inputs, labels)
    check_size("The inputs", len(batches))
    position = _chosen_position(pooling, position)
    reads_tokens = pooling == EVERY_TOKEN or position is not None
    module = WatchedModule(model, batches[0], layers, units, read_output, reads_tokens)
    network: ModuleNetwork
    if position is not None:
        network = OneTokenNetwork(module, batches, position)
    else:
        network = (TokenNetwork if pooling == EVERY_TOKEN else ModuleNetwork)(module, batches)
    count = len(network.duplicates)
    if isinstance(network, TokenNetwork) and position is None:
        same = input_identities(network.inputs, network.kept, network.duplicates)
        rows = make_token_rows(raw_columns(labels), network.inputs, network.kept, same, roles, seed)
    else:
        table = {} if labels is None else as_table(labels, count)
        rows = make_rows(table, count, roles, seed, network.duplicates)
    names, kind = infer_outputs(network.outputs(), rows)
    if outputs is not None and len(set(outputs)) != len(names):
        raise InputError(
            f"The module has {len(names)} outputs, but {len(set(outputs))} names were given."
        )
    network.description = replace(
        network.description, outputs=tuple(outputs or names), output_kind=kind
    )
    return Study(type(model).__name__, network, rows, None, device)


def _chosen_position(pooling: str | None, position: Any) -> Any:
    """The one token of each input that is read, or None if there is no such token."""
    if pooling is None:
        return position
    if pooling not in _POOLINGS:
        raise unknown("pooling of a live module", pooling, _POOLINGS)
    if position is not None:
        raise InputError("position= and pooling= both say which tokens to read. Give only one.")
    return {FIRST: 0, LAST: -1}.get(pooling)
