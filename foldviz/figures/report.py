"""The report: one HTML file that needs no network and no installation."""

import base64
import io
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from foldviz.audit import sentences
from foldviz.audit.results import Cell
from foldviz.audit.verdicts import VERDICT_COLOURS
from foldviz.data.splits import thinned
from foldviz.errors import InputError
from foldviz.figures.export import save_chart
from foldviz.figures.kinds import PICTURES, make_chart
from foldviz.figures.page import Page
from foldviz.inputs import check_output
from foldviz.locations import RESOURCES, replacing
from foldviz.manifolds.result import Geometry, most_striking, strikingness
from foldviz.manifolds.sentences import geometry_headline
from foldviz.progress import tracked
from foldviz.questions.geometry import geometries, geometry_finding, shaped_variables
from foldviz.questions.views import patched_outputs, sweep_of
from foldviz.scene.build import build_scene
from foldviz.scene.camera import box_edges
from foldviz.scene.opening import variable_view, view_of
from foldviz.steering.use import shape_use_sentence
from foldviz.study import Study
from foldviz.values import Array, plain
from foldviz.version import __version__
from foldviz.view import Filter, Patch, View

MOST_SECTIONS = 12
_MOST_POINTS, _MOST_OUTPUTS = 1200, 12
_CHARTS = ("layers", "ladder", "spectrum", "gating", "complexity", "candidates")
_VARIABLE_CHARTS = ("geometry", "frequencies", "planes", "distances", "strength", "shape-use")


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
    variables = [_variable_section(study, one) for one in tracked(shapes, "Drawing the shapes")]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(RESOURCES / "report"), autoescape=True
    )
    page = templates.get_template("report.html").render(
        study=study,
        audit=audit,
        summary=" ".join(
            [*map(geometry_headline, shapes[:1] * (not audit.hidden)), sentences.summary(audit)]
        ),
        headlines=[sentences.headline(cell) for cell in audit.hidden],
        colours=VERDICT_COLOURS,
        sections=[*findings, *variables] if audit.hidden else [*variables, *findings],
        seed=study.rows.seed,
        data_hash=study.rows.fingerprint(),
        versions={
            "foldviz": __version__,
            **{name: version(name) for name in ("numpy", "scikit-learn", "torch")},
        },
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _section(study: Study, cell: Cell) -> dict[str, Any]:
    view, runnable = view_of(study, cell.layer, cell.feature), study.description.is_runnable
    said = sentences.finding(study.diagnose(cell.layer, cell.feature))
    if runnable:
        said.append(sentences.use_sentence(study.use(cell.layer, cell.feature)))
    own = (kind for kind in (cell.shape.figures if cell.shape else ()) if kind not in PICTURES)
    return {
        "headline": sentences.headline(cell),
        "finding": said,
        "charts": _charts(study, view, (*_CHARTS, *own, "patch", "effects")),
        "viewer": _viewer(study, view, runnable),
    }


def _shapes(study: Study) -> list[Geometry]:
    """Each variable that has a shape, at its best layer, the most striking first."""
    each = (list(geometries(study, study.layers, [name])) for name in shaped_variables(study))
    return sorted(filter(None, map(most_striking, each)), key=strikingness)[:MOST_SECTIONS]


def _variable_section(study: Study, found: Geometry) -> dict[str, Any]:
    view, use = variable_view(found), []
    with suppress(InputError):  # there is no model to run
        use.append(shape_use_sentence(study.shape_use(found.layer, found.feature)))
    return {
        "headline": geometry_headline(found),
        "finding": [*geometry_finding(study, found), *use],
        "charts": _charts(study, view, _VARIABLE_CHARTS),
        "viewer": _viewer(study, view, False),
    }


def _charts(study: Study, view: View, kinds: tuple[str, ...]) -> list[dict[str, str]]:
    charts = []
    for kind in kinds:
        with suppress(InputError):  # a chart that does not apply to this cell
            chart, image = make_chart(study, view, kind), io.BytesIO()
            save_chart(chart, image, "svg", Page(size=(1200, 780), caption=False))
            charts.append(
                {
                    "title": chart.title,
                    "sentence": chart.sentence,
                    "svg": base64.b64encode(image.getvalue()).decode(),
                }
            )
    return charts


def _viewer(study: Study, view: View, runnable: bool) -> dict[str, Any]:
    """Held-out points, and for each τ how far they move and what the outputs do."""
    rows = thinned(study.rows.split.test, _MOST_POINTS)
    view = replace(view, filter=Filter(held_out=True, isolated=tuple(rows.tolist())))
    scene, texts = build_scene(study, view), study.rows.texts
    viewer = {
        "points": _rounded(scene.points),
        "colours": ["#" + bytes(colour).hex() for colour in scene.colours],
        "texts": [f"row {row}" if texts is None else texts[row][:200] for row in scene.rows],
        "edges": _rounded(box_edges(scene.box)),
        "axes": scene.box.names,
        "legend": scene.legend.entries,
        "caption": scene.caption,
    }
    if runnable:
        sweep = sweep_of(study, view)
        steps = range(0, len(sweep.tau), 1 + len(sweep.tau) // 41)
        moved = [
            build_scene(study, replace(view, patch=Patch(None, (float(sweep.tau[at]),)))).points
            for at in steps
        ]
        unpatched = patched_outputs(study, view)
        outputs, before = list(sweep.mean_logit)[:_MOST_OUTPUTS], unpatched.before
        called = study.description.verdicts(before)
        if unpatched.likeliest:
            viewer["likeliest"] = [
                _likeliest(study, view, tau) for tau in (None, *sweep.tau[steps])
            ]
        viewer |= {
            "tau": _rounded(sweep.tau[steps]),
            "unpatched": _rounded(
                np.column_stack([before.mean(0), called.mean(0)])[:_MOST_OUTPUTS]
            ),
            "moved": [_rounded(points) for points in moved],
            "outputs": [
                [
                    name,
                    _rounded(sweep.mean_logit[name][steps]),
                    _rounded(sweep.positive_share[name][steps]),
                ]
                for name in outputs
            ],
        }
    return plain(viewer)


def _likeliest(study: Study, view: View, tau: float | None) -> list[tuple[str, float]]:
    patch = Patch(None, () if tau is None else (float(tau),))
    listed = patched_outputs(study, replace(view, patch=patch)).likeliest
    return [(one.name, round(one.after, 3)) for one in listed]


def _rounded(numbers: Array) -> Array:
    return np.asarray(numbers, np.float64).round(2)
