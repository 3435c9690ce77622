"""The `.foldviz` file: everything needed to carry on exploring with the sources gone."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from foldviz.core.errors import InputError, reading
from foldviz.core.inputs import SAVED_STUDY, check_output
from foldviz.io.cache.archive import MANIFEST, read_value, write_value
from foldviz.options import Options
from foldviz.storage.document import FORMAT_VERSION, SavedStudy
from foldviz.storage.format1 import read_format_1
from foldviz.storage.format1_results import converted_results
from foldviz.storage.format2 import as_they_were_read
from foldviz.storage.networks import restored_network
from foldviz.storage.places import NOT_THERE, ModelPlaces
from foldviz.study import Study
from foldviz.version import __version__
from foldviz.view import TYPED, Bookmark, Patch, View, view_from_json, view_to_json

SUFFIX = SAVED_STUDY


def save_study(study: Study, path: Path) -> None:
    if path.suffix != SUFFIX:
        raise InputError(f"{path.name} must end in {SUFFIX}.")
    check_output(path, study.inputs, resaving=True)
    saved = SavedStudy(
        study.name,
        study.network.saved(ModelPlaces(path)),
        study.rows,
        dict(study.store.measurements),
        _saved_view(study, study.view),
        tuple((one.name, _saved_view(study, one.view)) for one in study.bookmarks),
    )
    header = {"format": FORMAT_VERSION, "foldviz": __version__}
    write_value(path, saved, header, study.network.saved_layers())


def _saved_view(study: Study, view: View | None) -> Any:
    if view and view.text and study.description.takes_images:  # a path tells of this machine
        view = replace(view, text="", patch=Patch() if view.patch.scope == TYPED else view.patch)
    return view_to_json(view, in_full=True)


def save_as_seen(study: Study, path: Path, view: View, bookmarks: tuple[Bookmark, ...]) -> None:
    """For a worker, whose copy of the study does not follow the window."""
    study.view = view
    study.bookmarks = bookmarks
    save_study(study, path)


def load_study(options: Options) -> Study:
    path = Path(options.source)
    device = options.device
    places = ModelPlaces(path, [name for name in (options.model, options.adapter) if name])
    with reading(path, "a saved study (it may be damaged)"):
        with ZipFile(path) as archive:
            header = json.loads(archive.read(MANIFEST))
            if (version := header["format"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} was saved by a newer foldviz (format {version}; this one reads up to "
                    f"{FORMAT_VERSION}). Upgrade foldviz to open it."
                )
            if damaged := archive.testzip():
                raise InputError(f"{path} is damaged: {damaged} fails its checksum.")
        saved, results = read_format_1(path) if version == 1 else (read_value(path), None)
        if version < 3:
            saved = replace(saved, rows=as_they_were_read(saved.rows))
        network = restored_network(saved.network, path.resolve(), saved.rows, device, places)
        notes = [note for note in network.description.notes if not note.startswith(NOT_THERE)]
        network.description = replace(network.description, notes=(*notes, *places.notes()))
        study = Study(saved.name, network, saved.rows, options, device)
        study.store.measurements = saved.measurements
        if results:
            study.store.measurements = converted_results(
                results, header["method"], saved.rows, network.activations
            )
        study.view = view_from_json(saved.view)
        study.bookmarks = tuple(
            Bookmark(name, view_from_json(one)) for name, one in saved.bookmarks
        )
    return study
