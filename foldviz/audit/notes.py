"""A study's notes as they are shown: the columns that were treated alike share one."""

from collections.abc import Iterable

from foldviz.audit.sentences import listed

_NOT_PROBED = " is not probed: "  # as `probed_features` writes it, and as saved studies hold it
_NUMERIC = "it is numeric"


def readable_notes(notes: Iterable[str]) -> list[str]:
    columns_by_note: dict[str, list[str]] = {}
    for note in notes:
        column, is_unprobed, reason = note.partition(_NOT_PROBED)
        if is_unprobed:
            columns_by_note.setdefault(reason, []).append(column)
        else:
            columns_by_note.setdefault(note, [])
    return [
        _not_probed(columns, said) if columns else said for said, columns in columns_by_note.items()
    ]


def _not_probed(columns: list[str], reason: str) -> str:
    """Fitting a number's shape is the usual course, and must not sound like a failure."""
    names = listed(columns)
    if not reason.startswith(_NUMERIC):
        return f"Not probed: {names} ({reason.rstrip('.')})."
    if len(columns) == 1:
        return f"{names} is a number, so its shape is fitted. Name it as a feature to probe it too."
    return (
        f"{names} are numbers, so their shapes are fitted. Name one as a feature to probe it too."
    )
