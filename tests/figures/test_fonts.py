import warnings

import numpy as np
import pytest

import foldviz
from foldviz.core.palette import LIGHT
from foldviz.figures.canvas import canvas
from foldviz.figures.fonts import MissingFontWarning
from tests.planting import planted

RARE = "\U00030edd"  # a Chinese character that few fonts have


@pytest.fixture(scope="module")
def study():
    layer, labels = planted("fold", 0, 6, 600)
    return foldviz.from_arrays(layer, {f"a{RARE}": labels})


@pytest.mark.parametrize(
    ("kind", "suffix"), [("view", "png"), ("grid", "png"), ("view", "pdf"), ("layers", "gif")]
)
def test_python_warns_of_boxes(study, tmp_path, kind, suffix):
    with pytest.warns(MissingFontWarning, match=r"U\+30EDD") as caught:
        foldviz.figure(study, tmp_path / f"a.{suffix}", kind, size=(320, 240))
    assert len(caught) == 1 and (tmp_path / f"a.{suffix}").exists()


def test_the_command_line_says_so_except_for_svg(study, tmp_path, run):
    foldviz.save(study, tmp_path / "a.foldviz")
    status, _, err = run("figure", tmp_path / "a.foldviz", "-o", tmp_path / "a.png")
    assert (status, err.count("\n")) == (0, 1) and "No installed font" in err
    assert run("figure", tmp_path / "a.foldviz", "-o", tmp_path / "a.svg")[::2] == (0, "")
    assert RARE in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_any_installed_font_that_has_a_letter_is_used():
    with canvas((200, 200), 100, 9, LIGHT) as drawn:
        (axes,) = drawn.panels()
        drawn.name_ticks(axes, ["⏜", "τ"])  # the first is not in DejaVu Sans
        drawn.line(axes, np.arange(2), np.arange(2), "⏜", 0)
        assert not drawn.finish("⏜", None)
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Glyph")
            drawn.figure.canvas.draw()
