"""Models side by side, each at its most hidden cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foldviz.core.errors import InputError
from foldviz.core.locations import MODELS, bundled_models
from foldviz.core.progress import report
from foldviz.core.results import Result
from foldviz.lab.scores import measure_feature
from foldviz.numerics.probes.complexity import Complexity
from foldviz.options import Options
from foldviz.questions.store import recent
from foldviz.sources import note_source, open_source, source_path
from foldviz.sources.heads import read_card
from foldviz.study import Study


@dataclass(frozen=True)
class Exhibit:
    name: str
    pressure: str
    layer: str
    feature: str
    scores: dict[str, Any]
    complexity: Complexity


class Zoo(tuple[Exhibit, ...], Result):
    """Models side by side."""


def _bundled() -> list[Options]:
    """The bundled models that were trained from a recipe, and so share the corpus."""
    return [Options(name) for name in bundled_models() if "recipe" in read_card(MODELS / name)]


def measure_zoo(
    models: Sequence[Options] = (), layer: str | None = None, feature: str | None = None
) -> tuple[Exhibit, ...]:
    """By default the bundled models, at the cell that each was trained on, simplest code first."""
    models = models or _bundled()
    for options in models:  # a clash with the output is then found before any is measured
        note_source(options)
    exhibits: list[Exhibit] = []
    for options in models:
        study = open_source(options)
        recipe = read_card(source_path(options.source)).get("recipe", {})
        where = layer or recipe.get("layer")
        what = feature or recipe.get("features", [None])[0]
        cell = study.audit(where, what).most_striking
        if cell is None or cell.linear is None:
            raise InputError(f"{study.name} has no feature to compare.")
        scores = measure_feature(study, cell.layer, cell.feature)
        complexity = study.complexity(cell.layer, cell.feature)
        exhibits.append(
            Exhibit(
                study.name,
                recipe.get("pressure", "training unknown"),
                cell.layer,
                cell.feature,
                scores,
                complexity,
            )
        )
        exhibits.sort(key=lambda exhibit: exhibit.complexity.fewest_units or 1000)
        report(f"Measured {study.name}", len(exhibits), len(models), tuple(exhibits))
    return tuple(exhibits)


@recent()
def zoo_around(study: Study) -> tuple[Exhibit, ...]:
    """The bundled models, with this one among them."""
    models = _bundled()
    if study.options and study.options.source not in bundled_models():
        models.append(study.options)
    return measure_zoo(models)
