"""Reading a sentence that the user has typed."""

from foldviz.core.palette import shortened
from foldviz.models.pretrained.poolings import without_mark
from foldviz.questions.axes import typed
from foldviz.questions.marking import with_mark
from foldviz.study import Study


def read_sentence(study: Study, text: str, subject: str | None) -> str:
    """The text with the mark that it needs, once the model has read it."""
    marked = with_mark(study, text, subject)
    typed(study, marked)
    return marked


def still_shown(text: str) -> str:
    """To follow the reason why a new sentence was refused, while the view holds this `text`."""
    return f" The view still shows “{shortened(without_mark(text), 40)}”." if text else ""
