"""Which output of a network answers which feature."""

from collections.abc import Sequence

import numpy as np

from foldviz.core.errors import InputError, unknown
from foldviz.core.values import Array, value
from foldviz.core.variables.numeric import Numeric
from foldviz.core.variables.variable import Feature
from foldviz.io.classes import classes_of
from foldviz.io.rows.rows import Rows
from foldviz.models.description import CLASSES, LOGITS, PROBES, TOKENS, Description

# Correlations between an output and a label.
_CLEAR_MATCH = 0.7  # from here an output stands for a feature though it has another name
_RIVAL_MARGIN = 0.02  # another feature must lead by this much to take the output, so ties do not
_NAMING = 0.5  # from here an unnamed output takes a label's name; lower would mislabel more often
_NAMING_A_CLASS = 0.3  # one class against many tracks its logit less closely than a binary one

_SINGLY = 0.8  # of their difference's correlation, what two outputs need to count as independent
_MOST_ROWS = 20_000  # enough for a correlation; more would only slow the opening
_MOST_NAMED = 1000  # outputs; more are taken for classes, as in a vocabulary, and left unnamed


@value("Followed")
class TargetLogit:
    """A weighted sum of outputs that stands for a feature; `winner` is its class, if they
    compete."""

    name: str
    weights: Array
    winner: int | None = None

    @property
    def title(self) -> str:
        return f"{self.name} logit" if self.winner is None else f"“{self.name}” logit less others"

    def score(self, outputs: Array) -> Array:
        return outputs @ self.weights

    def verdict(self, outputs: Array) -> Array:
        return self.score(outputs) > 0 if self.winner is None else outputs.argmax(-1) == self.winner


def follow(description: Description, names: Sequence[str]) -> TargetLogit:
    """One output, or the first of a pair minus the second."""
    for name in names:
        if name not in description.outputs:
            raise unknown("output", name, map(repr, description.outputs))
    if len(names) > 2:
        raise InputError("Follow one output, or a pair of them.")
    count = len(description.outputs)
    first, *second = (
        np.eye(1, count, description.outputs.index(name), np.float32)[0] for name in names
    )
    if second:
        return TargetLogit(f"{names[0].strip()} − {names[1].strip()}", first - second[0])
    if description.exclusive and count > 1:
        return TargetLogit(names[0], first - (1 - first) / (count - 1), int(first.argmax()))
    return TargetLogit(names[0], first)


def own_output(
    description: Description, outputs: Array, rows: Rows, feature: Feature
) -> TargetLogit | None:
    """The output named like the feature, or else the one that plainly predicts it."""
    if description.output_kind == TOKENS or not description.outputs:
        return None
    for name in description.outputs:
        if name in (feature.name, f"{feature.name} (probe)") or (
            description.exclusive and name.casefold() in map(str.casefold, feature.aliases)
        ):
            return follow(description, [name])
    taken = {other.name for other in rows.features}
    scores = centred(outputs, description.exclusive)
    agreement = correlations(scores, [feature], rows)[0]
    agreement[[name in taken for name in description.outputs]] = 0
    if agreement.max() < _CLEAR_MATCH:
        return None
    # An output that another feature predicts better belongs to that one.
    rivals = correlations(scores[:, [agreement.argmax()]], rows.features, rows)
    if rivals.max() > agreement.max() + _RIVAL_MARGIN:
        return None
    return follow(description, [description.outputs[agreement.argmax()]])


def standardised_outputs(description: Description, rows: Rows) -> dict[str, Numeric]:
    """An encoder's outputs are one probe a feature, and that of a number predicts its z-score."""
    if description.output_kind != PROBES:
        return {}
    probes = zip(description.outputs, rows.features, strict=False)
    return {output: feature for output, feature in probes if isinstance(feature, Numeric)}


def centred(outputs: Array, exclusive: bool) -> Array:
    return outputs - outputs.mean(1, keepdims=True) if exclusive else outputs


def correlations(outputs: Array, features: Sequence[Feature], rows: Rows) -> Array:
    """Of each feature with each output, as (features, outputs), on training rows."""
    stride = 1 + len(rows.split.train) // _MOST_ROWS
    train = rows.split.train[::stride]
    table = np.zeros((len(features), outputs.shape[1]))
    for at, feature in enumerate(features):
        known = train[~np.isnan(feature.values[train])]
        if len(known) > 1:
            labels = feature.values[known]
            labels = labels - labels.mean(0)
            scores = outputs[known]
            scores = scores - scores.mean(0)
            lengths = np.linalg.norm(labels) * np.linalg.norm(scores, axis=0)
            table[at] = labels @ scores / (lengths + 1e-12)
    return table


def _answers_a_column(outputs: Array, rows: Rows) -> bool:
    """Whether the largest output tells a column that has as many values as there are outputs."""
    count = outputs.shape[1]
    largest = outputs.argmax(1)
    for name in (name for name in rows.columns if name != rows.text_column):
        classes = classes_of(rows.columns[name])
        if len(classes.levels) == count:
            pairs = (classes.codes * count + largest)[classes.codes >= 0]
            table = np.bincount(pairs, minlength=count**2).reshape(count, count)
            if min(table.max(0).sum(), table.max(1).sum()) > len(pairs) / 2:
                return True
    return False


def _pair_competes(outputs: Array, rows: Rows) -> bool:
    """Two outputs compete if their difference tells some label better than both tell two labels."""
    difference = outputs[:, 1:] - outputs[:, :1]
    apart = np.abs(correlations(difference, rows.features, rows)).max(initial=0)
    singly = correlations(outputs, rows.features, rows)
    if singly.size and len(set(singly.argmax(0))) == 2 and singly.max(0).min() > _SINGLY * apart:
        return False
    return bool(len(rows.features) == 1 or apart >= _NAMING)


def _compete(outputs: Array, rows: Rows) -> bool:
    """Whether the outputs are classes of which one wins, and not answers to separate questions."""
    count = outputs.shape[1]
    if count < 2:
        return False
    are_log_probabilities = np.allclose(np.exp(outputs.clip(max=50)).sum(1), 1, atol=1e-3)
    if are_log_probabilities:
        return True
    if count == 2:
        return bool(outputs.std(0).all()) and _pair_competes(outputs, rows)
    columns = [feature.column for feature in rows.features]
    if any(columns.count(column) == count for column in columns):
        return True
    return count != len(columns) and _answers_a_column(outputs, rows)


def infer_outputs(outputs: Array, rows: Rows) -> tuple[tuple[str, ...], str]:
    """Names for outputs that have none, from the labels they track, and whether they compete."""
    count = outputs.shape[1]
    names = [f"output{at}" for at in range(count)]
    if count > _MOST_NAMED:
        return tuple(names), CLASSES
    exclusive = _compete(outputs, rows)
    agreement = correlations(centred(outputs, exclusive), rows.features, rows)
    needed = _NAMING_A_CLASS if exclusive and count > 2 else _NAMING
    while agreement.size and agreement.max() >= needed:
        feature, output = np.unravel_index(agreement.argmax(), agreement.shape)
        names[output] = rows.features[feature].name
        if exclusive and count == 2:
            names[1 - output] = rows.features[feature].class_names[0]
            break
        agreement[feature] = 0
        agreement[:, output] = 0
    # Outputs in the labels' own order vouch for one that the model has failed to learn.
    in_order = [feature.name for feature in rows.features]
    if count == len(in_order) and not exclusive:
        agreeing = [
            name == label for name, label in zip(names, in_order, strict=True) if name in in_order
        ]
        names = in_order if all(agreeing) and len(agreeing) > count / 2 else names
    return tuple(names), CLASSES if exclusive else LOGITS
