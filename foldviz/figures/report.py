"""The report: one HTML file that needs no network and no installation."""

import base64
import io
import re
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from foldviz.audit import sentences
from foldviz.audit.notes import readable_notes
from foldviz.audit.results import Cell
from foldviz.audit.sentences import NO_MODEL
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.core.errors import InputError, MissingModel
from foldviz.core.inputs import check_output
from foldviz.core.progress import tracked
from foldviz.figures.export import save_chart
from foldviz.figures.kinds import PICTURES, make_chart
from foldviz.figures.page import Page
from foldviz.figures.web_files import write_page
from foldviz.figures.web_view import viewer_data
from foldviz.find.manifolds.result import Geometry, most_striking, strikingness
from foldviz.find.manifolds.sentences import geometry_headline, geometry_meaning
from foldviz.intervene.shape_use_sentence import shape_use_sentence
from foldviz.questions.geometry import geometries, geometry_finding, shaped_variables
from foldviz.questions.introduction import introduction
from foldviz.questions.views import use_of
from foldviz.scene.build import build_scene
from foldviz.scene.opening import best_view, variable_view
from foldviz.study import Study
from foldviz.version import __version__
from foldviz.view import GEOMETRY, Filter, View

MOST_SECTIONS = 12  # of features, and again of variables; each adds a 3-D view and several charts
_MOST_POINTS = 1200  # in each 3-D view: fewer than in a view on its own, since a report holds many
# Small, with large text, so that it is legible on a phone.
_CHART_PAGE = Page("one-column", (680, 660), caption=False, title="", text_scale=1.2)
_CHARTS = ("layers", "ladder", "spectrum", "gating", "complexity", "candidates")
_VARIABLE_CHARTS = ("frequencies", "planes", "distances", "strength")


def write_report(study: Study, path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path.name} must end in .html.")
    check_output(path, study.inputs)
    audit = study.audit()
    cells = audit.hidden[:MOST_SECTIONS] or tuple(
        cell for cell in [audit.most_striking] if cell and cell.linear and cell.rank
    )
    shapes = _shapes(study)
    findings = [_section(study, cell) for cell in tracked(cells, "Writing the report")]
    variables = [_variable_section(study, shape) for shape in tracked(shapes, "Drawing the shapes")]
    summary = [sentences.summary(audit)]
    if shapes and not audit.hidden:
        summary.insert(0, geometry_headline(shapes[0]))
    write_page(
        path,
        "report.html",
        study=study,
        audit=replace(audit, notes=tuple(readable_notes(audit.notes))),
        summary=" ".join([introduction(study).beside_a_picture, *summary]),
        most=MOST_SECTIONS,
        colours=VERDICT_COLOURS,
        sections=[*findings, *variables] if audit.hidden else [*variables, *findings],
        seed=study.rows.seed,
        data_hash=study.rows.fingerprint(),
        versions={
            "foldviz": __version__,
            **{name: version(name) for name in ("numpy", "scikit-learn", "torch")},
        },
    )


def _section(study: Study, cell: Cell) -> dict[str, Any]:
    view = best_view(study, cell)
    is_runnable = study.description.is_runnable
    shape_figures = cell.shape.figures if cell.shape else ()
    shape_charts = (kind for kind in shape_figures if kind not in PICTURES)
    try:
        use = is_runnable and sentences.use_sentence(use_of(study, view))
    except MissingModel:
        use = NO_MODEL
    return {
        "headline": sentences.headline(cell),
        "lead": sentences.plain_meaning(cell),
        **_picture(study, view),
        "use": use,
        "interventions": _charts(study, view, ("patch", "effects")),
        "evidence": sentences.finding(study.diagnose(cell.layer, cell.feature)),
        "charts": _charts(study, view, (*_CHARTS, *shape_charts)),
    }


def _shapes(study: Study) -> list[Geometry]:
    """Each variable that has a shape, at its best layer, the most striking first."""
    each = (list(geometries(study, study.layers, [name])) for name in shaped_variables(study))
    return sorted(filter(None, map(most_striking, each)), key=strikingness)[:MOST_SECTIONS]


def _variable_section(study: Study, geometry: Geometry) -> dict[str, Any]:
    view = variable_view(geometry)
    use = None
    with suppress(InputError):  # there is no model to run
        use = shape_use_sentence(study.shape_use(geometry.layer, geometry.feature))
    return {
        "headline": geometry_headline(geometry),
        "lead": geometry_meaning(geometry),
        **_picture(study, view),
        "use": use,
        "interventions": _charts(study, view, ("steering", "shape-use")),
        "evidence": geometry_finding(study, geometry),
        "charts": _charts(study, view, _VARIABLE_CHARTS),
    }


def _picture(study: Study, view: View) -> dict[str, str]:
    view = replace(view, filter=Filter(held_out=True))
    scene = build_scene(study, view)
    notice = "" if view.axes.kind == GEOMETRY else scene.notice  # it would repeat the headline
    return {
        "viewer": viewer_data(study, view, most=_MOST_POINTS),
        "caption": f"{scene.caption} {notice}",
    }


def _charts(study: Study, view: View, kinds: tuple[str, ...]) -> list[dict[str, str]]:
    charts = []
    for kind in kinds:
        with suppress(InputError):  # a chart that does not apply to this cell
            chart = make_chart(study, view, kind)
            image = io.BytesIO()
            save_chart(chart, image, "svg", _CHART_PAGE)
            first, *rest = re.split(r"(?<=\.) (?=[A-Z])", chart.sentence, maxsplit=1)
            svg = base64.b64encode(image.getvalue()).decode()
            charts.append(
                {"title": chart.title, "caption": first, "more": "".join(rest), "svg": svg}
            )
    return charts
