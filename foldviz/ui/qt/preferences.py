"""What the window remembers between starts."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from PySide6.QtCore import QSettings

from foldviz.core.inputs import SAVED_STUDY
from foldviz.core.locations import bundled_models
from foldviz.options import Options

_MOST_RECENT = 8  # sources remembered; they share one drop-down with the bundled models


def preferences() -> QSettings:
    folder = Path(os.environ.get("FOLDVIZ_CONFIG") or user_config_path("foldviz"))
    return QSettings(str(folder / "window.ini"), QSettings.Format.IniFormat)


def remember(name: str, settings: Any) -> None:
    preferences().setValue(name, json.dumps(settings))


def remembered(name: str) -> Any:
    """What `remember` stored under this name, or None. A damaged entry raises `ValueError`."""
    return json.loads(str(preferences().value(name, "null")))


def recent_sources() -> list[tuple[str, Options]]:
    with suppress(ValueError, TypeError):
        saved = remembered("recent")
        return [(name, Options.given(options.pop("source"), options)) for name, options in saved]
    return []


def remember_source(name: str, options: Options) -> None:
    if options.source in bundled_models() and options == Options(options.source):
        return
    paths = {key: getattr(options, key) for key in ("source", "data", "adapter", "encoder")}
    absolute = {
        key: str(Path(path).resolve())
        for key, path in paths.items()
        if path and Path(path).exists()
    }
    options = replace(options, **absolute)  # type: ignore[arg-type]
    others = [entry for entry in recent_sources() if _listed_as(entry[1]) != _listed_as(options)]
    recent = [(name, options), *others]
    remember("recent", [(label, asdict(source)) for label, source in recent[:_MOST_RECENT]])


def _listed_as(options: Options) -> Options:
    """Locating a saved study's model, or pinning a token, makes no new entry in the list."""
    if options.source.endswith(SAVED_STUDY):
        return Options(options.source)
    return replace(options, pin=())
