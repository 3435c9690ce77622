"""What the model does and what a dot is, in words that come before any statistic."""

from dataclasses import dataclass

import numpy as np

from foldviz.audit.sentences import listed
from foldviz.core.palette import shortened
from foldviz.core.variables.binary import Binary
from foldviz.io.classes import classes_of
from foldviz.io.rows.token_rows import TOKEN
from foldviz.models.description import CLASSES, PROBES, TOKENS, Description
from foldviz.models.pretrained import poolings
from foldviz.models.pretrained.observation import TABLE
from foldviz.questions.base_study import BaseStudy
from foldviz.questions.geometry import shaped_variables

_MOST_NAMED = 3  # outputs in a sentence; the rest are counted
_LONGEST_NAME = 20  # characters of an output or a column
_LONGEST_EXAMPLE = 64  # characters of a row's text: two lines of the sidebar
_SAMPLE = 500  # rows, which are plenty to find a short text, or the column that the model answers
_MOSTLY = 0.5  # of the rows: a model that gives a column's value this often is predicting it
_READ_AT = {
    poolings.LAST: "read at its last token",
    poolings.FIRST: "read at its first token",
    poolings.MARKED: "read at its marked word",
    poolings.MEAN: "averaged over its tokens",
}


@dataclass(frozen=True)
class Introduction:
    """A sentence on the `model`, and what a `row` is, as in "one image"."""

    model: str
    row: str

    @property
    def beside_a_picture(self) -> str:
        return f"{self.model} Each dot is {self.row}."

    @property
    def without_a_picture(self) -> str:
        return f"{self.model} Each row is {self.row}."


def introduction(study: BaseStudy) -> Introduction:
    if _is_table(study.description):
        entry = "token" if TOKEN in study.rows.columns else "position"
        return Introduction(
            f"This table holds the vector that the model starts from for each {entry}.",
            f"one {entry}",
        )
    return Introduction(_what_it_does(study), _what_a_row_is(study))


def where_to_start(study: BaseStudy) -> tuple[str, str]:
    """A heading and some advice, for when no feature or variable is in view."""
    if study.features or shaped_variables(study):
        return (
            "Choose what to look at.",
            "The grid on the left has a strip for each label, and a cell for each layer. Click "
            "a cell to see what that layer holds.",
        )
    search = "Ctrl+F searches the rows. " if study.rows.texts is not None else ""
    return (
        "No labels yet: explore the rows.",
        f"Click a dot to see its neighbours. {search}To audit a group, Shift-drag round it and "
        "choose Selection ▸ Make a feature. File ▸ Open adds a table of labels.",
    )


def _is_table(description: Description) -> bool:
    return list(description.layers) == [TABLE] and description.reads_marks


def _what_it_does(study: BaseStudy) -> str:
    description = study.description
    outputs = description.outputs
    an_input = _input_name(study)
    an_input = f"an {an_input}" if an_input.startswith("i") else f"a {an_input}"
    if description.output_kind == TOKENS:
        return "This language model predicts the next token of a text."
    if description.output_kind == PROBES:
        return f"This encoder turns {an_input} into a vector."
    if not outputs and description.cannot_run:
        return "These are a model's stored activations, without the model itself."
    if description.output_kind == CLASSES:
        if column := _predicted_column(study):
            name = shortened(column, _LONGEST_NAME)
            return f"This model predicts “{name}”, choosing one of {len(outputs):,} answers."
        return f"This model sorts {an_input} into one of {len(outputs):,} classes{_some(outputs)}."
    questions = {feature.name for feature in study.rows.features if isinstance(feature, Binary)}
    if questions & set(outputs):
        asked = _counted(len(outputs), "yes-or-no question")
        return f"This model answers {asked} about {an_input}{_some(outputs)}."
    if not outputs:
        return f"This model turns {an_input} into the activations of its layers."
    return f"This model turns {an_input} into {_counted(len(outputs), 'number')}."


def _what_a_row_is(study: BaseStudy) -> str:
    inputs = study.rows.inputs
    if inputs is not None:
        return f"one token, from {inputs.max() + 1:,} {_input_name(study)}s"
    said = f"one {_input_name(study)}"
    if study.description.takes_images:
        return said
    if example := _example(study).rstrip("."):
        said += f", such as “{example}”"
    for pooling, words in _READ_AT.items():
        if study.description.summary.endswith(poolings.DESCRIPTIONS[pooling]):
            said += f", {words}"
    return said


def _input_name(study: BaseStudy) -> str:
    description = study.description
    if description.takes_images:
        return "image"
    return "input" if description.cannot_read_text and not description.reads_marks else "text"


def _example(study: BaseStudy) -> str:
    """A text that is short enough to quote whole, if there is one. It is not the first, which is
    often a special case such as 0 + 0."""
    texts = study.rows.texts
    if texts is None:
        return ""
    sample = [text for text in texts[_sampled_rows(study)] if text.strip()]
    short = [text for text in sample if len(text) <= _LONGEST_EXAMPLE] or sample
    return shortened(short[len(short) // 3], _LONGEST_EXAMPLE).strip() if short else ""


def _sampled_rows(study: BaseStudy) -> slice:
    return slice(None, None, 1 + len(study.rows) // _SAMPLE)


def _predicted_column(study: BaseStudy) -> str | None:
    """The column whose values are the model's answers, on most rows."""
    rows = _sampled_rows(study)
    answers = np.array(study.description.outputs)[study.network.outputs()[rows].argmax(1)]
    for name, column in study.rows.columns.items():
        classes = classes_of(column[rows])
        values = np.array([*classes.levels, ""])[classes.codes]
        if np.mean(values == answers) > _MOSTLY:
            return name
    return None


def _some(outputs: tuple[str, ...]) -> str:
    """The first few in brackets, unless they are only numbered."""
    if outputs[0] == "output0":
        return ""
    names = [shortened(name, _LONGEST_NAME) for name in outputs[:_MOST_NAMED]]
    if len(outputs) > _MOST_NAMED:
        names.append(f"{len(outputs) - _MOST_NAMED:,} more")
    return f" ({listed(names)})"


def _counted(count: int, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{count:,} {noun}s"
