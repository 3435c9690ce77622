"""Reading a sentence that the user has typed."""

from foldviz.questions.axes import typed
from foldviz.questions.marking import with_mark
from foldviz.study import Study


def read_sentence(study: Study, text: str, subject: str | None) -> str:
    """The text with the mark that it needs, once the model has read it."""
    marked = with_mark(study, text, subject)
    typed(study, marked)
    return marked
