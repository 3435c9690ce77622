"""The viewer's script and styles, and the pages that hold them."""

from pathlib import Path
from typing import Any

import jinja2

from foldviz.core import palette
from foldviz.core.locations import RESOURCES, replacing

_FOLDER = RESOURCES / "web"
_VIEWER_SCRIPTS = ("lens", "stamps", "lettering", "picture", "gestures", "answers", "viewer")
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True)
_TEMPLATES.globals.update(light=palette.LIGHT, dark=palette.DARK)


def viewer_script(host: str) -> str:
    """With the script that connects it to its `host`: a `page` or a `widget`."""
    files = (_FOLDER / f"{name}.js" for name in (*_VIEWER_SCRIPTS, host))
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def viewer_styles() -> str:
    colours = {"accent": palette.TEAL, "no": palette.BLUE, "yes": palette.ORANGE}
    return _TEMPLATES.get_template("viewer.css").render(**colours, error=palette.RED)


def write_page(path: Path, template: str, **content: Any) -> None:
    viewer = {"viewer_script": viewer_script("page"), "viewer_styles": viewer_styles()}
    page = _TEMPLATES.get_template(template).render(**content, **viewer)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
