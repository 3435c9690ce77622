"""Whether the window has a font for a study's labels."""

from PySide6.QtWidgets import QWidget

from foldviz.study import Study


def undrawable_letters(widget: QWidget, study: Study) -> set[str]:
    """The letters that no font can draw, in the names of the study and of its layers, features,
    classes and outputs."""
    classes = (name for feature in study.rows.features for name in feature.class_names)
    names = (study.name, *study.layers, *study.features, *classes, *study.description.outputs)
    unusual = {letter for letter in "".join(names) if not letter.isascii() and letter.isprintable()}
    return {letter for letter in unusual if not widget.fontMetrics().inFontUcs4(ord(letter))}
