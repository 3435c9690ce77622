"""Opening a saved study with the folder that its model has moved to."""

import numpy as np

from foldviz.options import Options
from foldviz.questions.axes import typed
from foldviz.sources import open_prepared
from foldviz.study import Study

_ANY_TEXT = "a [[b]]"  # it has a marked word, which some studies need


def open_with_its_model(options: Options) -> Study:
    """A saved study opens without loading its model. This runs the model once, so that a folder
    which holds some other model is refused now, and not at the next patch."""
    study = open_prepared(options)
    if study.description.takes_images:
        study.network.run(np.zeros(1, int), {})
    elif study.description.cannot_read_text is None:
        typed(study, _ANY_TEXT)
    return study
