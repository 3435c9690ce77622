"""The generators of the small example tables, and the examples that open in one click."""

import calendar
import json
import random
import re
import textwrap
from itertools import product
from typing import Any

from foldviz.lab.corpus import generate_corpus
from foldviz.options import Options
from foldviz.view import GEOMETRY, TYPED, Axes, Colour, Patch, View

_OPENINGS = (
    "The meeting is",
    "The parcel should arrive",
    "We expect the results",
    "The shop reopens",
    "Her course begins",
    "They will leave",
    "The repairs start",
    "Our rent is due",
)
_LEADS = ("", "Remember: ", "I heard the news. ", "As planned. ", "Please take note. ")
_SUBJECTS = {
    "film": ("film", "documentary", "sequel"),
    "meal": ("dinner", "soup", "dessert"),
    "stay": ("hotel", "room", "campsite"),
}
_OPINIONS = {
    "positive": (
        "wonderful",
        "excellent",
        "delightful",
        "superb",
        "charming",
        "a real treat",
        "worth every penny",
        "better than we hoped",
    ),
    "negative": (
        "awful",
        "terrible",
        "dreadful",
        "disappointing",
        "dull",
        "a real letdown",
        "a waste of money",
        "worse than we feared",
    ),
}
_FRAMES = (
    "The {} was {}.",
    "Honestly, this {} is {}.",
    "We all thought the {} was {}.",
    "Last night's {} turned out to be {}.",
)


def calendar_rows() -> list[dict[str, str]]:
    """Each text ends in a weekday or a month, so the last token stands for it."""
    rows = []
    for column, word, names in (
        ("weekday", "on", calendar.day_name),
        ("month", "in", calendar.month_name[1:]),
    ):
        for lead, opening, name in product(_LEADS, _OPENINGS, names):
            rows.append(
                {"text": f"{lead}{opening} {word} {name}", "weekday": "", "month": ""}
                | {column: name}
            )
    return rows


def review_rows() -> list[dict[str, str]]:
    rows = [
        {"text": frame.format(subject, opinion), "sentiment": sentiment, "topic": topic}
        for (topic, subjects), (sentiment, opinions), frame in product(
            _SUBJECTS.items(), _OPINIONS.items(), _FRAMES
        )
        for subject, opinion in product(subjects, opinions)
    ]
    random.Random(0).shuffle(rows)
    return rows


def _counted(column: str, numbers: range, templates: tuple[str, ...]) -> list[dict[str, str]]:
    """Each text ends in its number, which is one token of GPT-2."""
    return [
        {"text": f"{opening} {number}", column: str(number), "template": opening}
        for opening, number in product(templates, numbers)
    ]


def number_rows() -> list[dict[str, str]]:
    return _counted("number", range(300), ("The number is", "Turn to page", "Her score was"))


def year_rows() -> list[dict[str, str]]:
    openings = ("It happened in", "The bridge was built in", "She was born in", "The war ended in")
    return _counted("year", range(1900, 2021), openings)


def month_span_rows() -> list[dict[str, str]]:
    """Texts whose next word depends on the [[marked]] month."""
    frames = (
        "It rained all through [[{}]] and into",
        "The works continued through [[{}]] and into",
        "Sales were slow in [[{}]] and",
        "The festival runs from late [[{}]] to early",
        "She was away for most of [[{}]] and",
        "It began at the end of [[{}]] or the start of",
    )
    return [
        {"text": lead + frame.format(month), "month": month}
        for lead, frame, month in product(_LEADS[:3], frames, calendar.month_name[1:])
    ]


def line_rows() -> list[dict[str, str]]:
    """Paragraphs wrapped at several widths. Each word has the column at which it ends."""
    texts = [row["text"] for row in generate_corpus()["test"]]
    rows = []
    for at in range(48):
        paragraph = " ".join(texts[7 * at : 7 * at + 7])
        width = 50 + 10 * (at % 4)
        lines = textwrap.wrap(paragraph, width)
        columns = [word.end() for line in lines for word in re.finditer(r"\S+", line)]
        rows.append(
            {"text": "\n".join(lines), "column": json.dumps(columns, separators=(",", ":"))}
        )
    return rows


EXAMPLES = {
    "lines": line_rows,
    "month-spans": month_span_rows,
    "calendar": calendar_rows,
    "numbers": number_rows,
    "years": year_rows,
    "reviews": review_rows,
}
_GPT2 = "hf:openai-community/gpt2"
STEERED_MONTHS = "Steering GPT-2's months"
_LINES = "Characters since a newline, in Pythia"
_ARROWS = "Turning arrows in DINOv2"
READY_MADE = {
    "The adder's circles": Options("adder"),
    "Months and weekdays in GPT-2": Options(_GPT2, "example:calendar"),
    STEERED_MONTHS: Options(_GPT2, "example:month-spans", pooling="marked"),
    "Numbers in GPT-2": Options(_GPT2, "example:numbers"),
    "Years in GPT-2": Options(_GPT2, "example:years"),
    "GPT-2's table of positions": Options(_GPT2, table="positions"),
    _LINES: Options("hf:EleutherAI/pythia-70m", "example:lines", pooling="tokens"),
    _ARROWS: Options("hf:facebook/dinov2-small", "example:shapes", cyclic=("angle=360",)),
    "Reviews in MiniLM": Options("hf:sentence-transformers/all-MiniLM-L6-v2", "example:reviews"),
}


def _shape_view(layer: str, name: str, **more: Any) -> View:
    return View(layer, axes=Axes(GEOMETRY, (name,)), colour=Colour("column", name), **more)


FIRST_VIEWS = {
    # The loop is clearest in later blocks, but by then other tokens have read the month.
    STEERED_MONTHS: _shape_view(
        "block3", "month", patch=Patch(scope=TYPED), text="We stayed through [[January]] and into"
    ),
    _LINES: _shape_view("block2", "column"),
    _ARROWS: _shape_view("block1", "angle"),
}
