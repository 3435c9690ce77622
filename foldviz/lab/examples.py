"""The generators of the two small example tables."""

import calendar
import random
from itertools import product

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


EXAMPLES = {"calendar": calendar_rows, "reviews": review_rows}
