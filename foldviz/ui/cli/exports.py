"""The commands that write a file."""

from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path

from foldviz.core.errors import InputError, reading, unknown
from foldviz.core.inputs import sparing_inputs
from foldviz.core.locations import cache_folder
from foldviz.figures.export import check_format, export_chart, export_figure
from foldviz.figures.kinds import FIGURES, check_takes_other
from foldviz.figures.lab_charts import sweep_chart
from foldviz.figures.page import Page
from foldviz.figures.pictures import as_steer, on_geometry
from foldviz.figures.restyling import with_look
from foldviz.figures.tables import export_rows, row_table
from foldviz.io.cache.space import cap_bytes, folder_size, trim_cache
from foldviz.lab.sweeps import SWEEPS, read_sweep
from foldviz.questions.answers import steer_from
from foldviz.questions.axes import frame_at
from foldviz.questions.cells import locate
from foldviz.questions.geometry import geometries, geometry_of, shaped_variables
from foldviz.questions.marking import with_mark
from foldviz.scene.opening import camera_for, first_view, view_from_text, view_of, with_span
from foldviz.scene.selecting import filtered_rows
from foldviz.sources import note_source, open_source
from foldviz.storage.saved import save_study
from foldviz.study import Study
from foldviz.ui.cli.analyses import opened
from foldviz.ui.cli.options import second_options
from foldviz.ui.cli.output import Answer, table
from foldviz.view import (
    COLOUR_KINDS,
    FLAT,
    GEOMETRY,
    PCA,
    TSNE,
    TYPED,
    UNITS,
    Axes,
    Camera,
    Colour,
    Filter,
    Look,
    Patch,
    SecondPicture,
    View,
    restyled_view,
)

_MOST_LISTED = 50  # rows printed, so as not to flood a terminal; -o and --json give them all


def _written(path: Path, warning: str | None = None) -> Answer:
    return Answer([f"Wrote {path}"], {"path": str(path)}, warning=warning)


def figure(arguments: Namespace) -> Answer:
    if arguments.kind not in FIGURES:
        raise unknown("kind of figure", arguments.kind, FIGURES)
    check_format(arguments.out)
    if arguments.against:
        check_takes_other(arguments.kind)
    page = Page(**{field.name: getattr(arguments, field.name) for field in fields(Page)})
    if arguments.kind in SWEEPS:
        with sparing_inputs(arguments.out):
            result = read_sweep(arguments.kind, Path(arguments.source))
        look = Look(colours=arguments.colours or (), axis_names=arguments.axis_names or ())
        notice = export_chart(with_look(sweep_chart(result), look), arguments.out, page)
    else:
        second = second_options(arguments) if arguments.against else None
        with sparing_inputs(arguments.out):
            if second:
                note_source(second)  # now, so that a refusal need not wait for the first model
            study = opened(arguments)
            other = open_source(second) if second else None
        view = _view(study, arguments)
        notice = export_figure(study, view, arguments.kind, arguments.out, page, other)
    return _written(arguments.out, notice)


def _view(study: Study, arguments: Namespace) -> View:
    bookmarks = {bookmark.name: bookmark.view for bookmark in study.bookmarks}
    if arguments.bookmark is not None and arguments.bookmark not in bookmarks:
        raise unknown("bookmark", arguments.bookmark, bookmarks)
    view = (
        view_from_text(arguments.view)
        if arguments.view
        else bookmarks.get(arguments.bookmark) or view_of(study, arguments.layer, arguments.feature)
    )
    if arguments.axes:
        kind, _, names = arguments.axes.partition(":")
        with reading("--axes", "numbers"):
            parts = tuple(filter(None, names.split(",")))
            axes = Axes(kind, units=tuple(map(int, parts))) if kind == UNITS else Axes(kind, parts)
            axes = Axes(components=tuple(map(int, parts))) if kind == PCA and parts else axes
        if kind == TSNE:
            camera = FLAT
        elif arguments.view or arguments.bookmark:
            camera = view.camera
        else:
            camera = Camera()
        overlay = "loops" if view.overlay == "loops" else None
        view = replace(view, axes=axes, camera=camera, overlay=overlay)
    if arguments.standardise or arguments.refit:
        if view.axes.kind != PCA:
            raise InputError("--standardise and --refit go with --axes pca.")
        view = replace(
            view, axes=replace(view.axes, standardised=arguments.standardise, refit=arguments.refit)
        )
    if arguments.period is not None or arguments.without:
        if view.axes.kind != PCA or arguments.period is not None:
            view = on_geometry(study, view)
        chosen = replace(view.axes, period=arguments.period, without=tuple(arguments.without))
        view = replace(view, axes=chosen)
        if arguments.period is not None:
            view = replace(view, camera=camera_for(geometry_of(study, view), arguments.period))
    if arguments.range:
        view = with_span(study, on_geometry(study, view), arguments.range)
    looks = {field.name: getattr(arguments, field.name) for field in fields(Look)}
    view = restyled_view(view, {name: part for name, part in looks.items() if part is not None})
    if name := arguments.colour:
        kind, _, output = name.partition(":")
        by_output = kind in COLOUR_KINDS and name not in (*study.features, *study.rows.columns)
        if by_output:
            colour = Colour(kind, output or None)
        else:
            colour = Colour("feature" if name in study.features else "column", name)
        view = replace(view, colour=colour)
    has_twin = arguments.beside or (arguments.against and view.twin is None)
    changes = {
        "patch": None if arguments.tau is None else Patch(setting=(arguments.tau,)),
        "camera": FLAT if arguments.flat else arguments.camera and Camera(*arguments.camera),
        "text": arguments.sentence and with_mark(study, arguments.sentence, view.subject),
        "across": arguments.across,
        "output": arguments.output and tuple(arguments.output),
        "twin": SecondPicture(arguments.beside) if has_twin else None,
        "filter": None if _filter(arguments) == Filter() else _filter(arguments),
    }
    view = replace(view, **{name: change for name, change in changes.items() if change is not None})
    if arguments.to is not None or arguments.by is not None:
        view = as_steer(study, view)
        steer = steer_from(study, view.intervention, arguments.to, arguments.by)
        view = replace(view, patch=Patch(steer.kind, steer.setting))
    if view.axes.kind == GEOMETRY and arguments.sentence:
        view = replace(view, patch=replace(view.patch, scope=TYPED))
    return view


def _filter(arguments: Namespace) -> Filter:
    if arguments.having and arguments.lacking:
        raise InputError("Give --having or --lacking, not both.")
    name = arguments.having or arguments.lacking
    label = (name, int(bool(arguments.having))) if name else None
    return Filter(
        arguments.search, arguments.regex, label, arguments.outcome, arguments.held_out or None
    )


def rows(arguments: Namespace) -> Answer:
    with sparing_inputs(arguments.out):
        study = opened(arguments)
    view = replace(
        first_view(study),
        filter=_filter(arguments),
        output=arguments.output and tuple(arguments.output),
    )
    view = replace(
        view, layer=arguments.layer or view.layer, feature=arguments.feature or view.feature
    )
    matching = filtered_rows(study, view).tolist()
    if arguments.near is not None:
        nearest, _ = study.neighbours(
            view.layer, int(arguments.near) if arguments.near.isdigit() else arguments.near
        )
        passing = set(matching)
        matching = [row for row in nearest.tolist() if row in passing]
    if arguments.out:
        export_rows(study, matching, arguments.out)
        return _written(arguments.out)
    texts = study.rows.texts
    listed = table(
        ["row", "text"],
        ((row, "" if texts is None else texts[row]) for row in matching[:_MOST_LISTED]),
    )
    count = f"{len(matching):,} rows."
    if len(matching) > _MOST_LISTED:
        count += f" These are the first {_MOST_LISTED}; -o writes them all."
    return Answer(
        [count, *listed],
        row_table(study, matching) if arguments.json else None,
    )


def report(arguments: Namespace) -> Answer:
    from foldviz.figures.report import write_report

    with sparing_inputs(arguments.out):
        study = opened(arguments)
    write_report(study, arguments.out)
    return _written(arguments.out)


def save(arguments: Namespace) -> Answer:
    """Save the study with its audit, its shapes and its hidden cells' patches. These are measured
    first, because the machine that opens the file may be unable to run the model."""
    with sparing_inputs(arguments.out, resaving=True):
        study = opened(arguments)
    for cell in study.audit().hidden:
        study.diagnose(cell.layer, cell.feature)
        frame_at(study, locate(study, cell.layer, cell.feature))
        if study.description.is_runnable:
            study.patch(cell.layer, cell.feature)
            study.use(cell.layer, cell.feature)
    list(geometries(study, study.layers, shaped_variables(study)))
    save_study(study, arguments.out)
    return _written(arguments.out)


def cache(arguments: Namespace) -> Answer:
    folder = cache_folder()
    cap = cap_bytes()
    if arguments.clear:
        trim_cache(0)
    size = folder_size(folder / "entries")
    lines = [f"{folder}: {size / 1e6:,.0f} MB of at most {cap / 1e6:,.0f}"]
    if arguments.clear and size:
        lines.append("What is left is in use by an open study, or you may not delete it.")
    return Answer(lines, {"folder": str(folder), "bytes": size, "cap": cap})
