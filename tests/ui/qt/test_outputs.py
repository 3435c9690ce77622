import numpy as np
import pandas as pd

import foldviz
from foldviz.options import Options
from foldviz.ui.qt.files.export_dialog import ExportDialog
from foldviz.ui.qt.rows import selection_actions
from tests.figures.test_fonts import RARE
from tests.planting import planted
from tests.ui.qt.conftest import settle


def open_table(window, folder, feature):
    layer, labels = planted("fold", 0, 6, 600)
    np.save(folder / "x.npy", layer)
    pd.DataFrame({feature: labels}).to_csv(folder / "mine.csv", index=False)
    window.files.open(Options(str(folder / "x.npy"), str(folder / "mine.csv")))
    settle(window)


def export(window, path):
    ExportDialog(window.session, window.files, window, "view").export_to(path)


def complaint(window):
    settle(window)
    said = window.errors.text.text() if window.errors.isVisible() else ""
    window.errors.hide()
    return said


def test_no_export_replaces_an_input(window, tmp_path, monkeypatch):
    open_table(window, tmp_path, "größe")
    table, first, second = (tmp_path / name for name in ("mine.csv", "a.foldviz", "b.foldviz"))
    before = table.read_bytes()
    assert not complaint(window)
    export(window, table)
    assert "is one of the inputs" in complaint(window)
    monkeypatch.setattr(selection_actions, "save_path", lambda *_: table)
    window.session.update(selection=(1, 2))
    selection_actions.SelectionActions(window.session, window, lambda: None).export()
    assert "is one of the inputs" in complaint(window) and table.read_bytes() == before

    for path in (first, second):
        foldviz.save(window.session.study, path)
    window.files.open(Options(str(first)))
    settle(window)
    window.files.open_second(Options(str(second)))
    settle(window)
    window.files.save_to(second)
    assert "is one of the inputs" in complaint(window)
    window.files.save_to(first)
    assert not complaint(window) and foldviz.open(first).view == window.session.view


def test_labels_that_no_font_can_draw_are_named(window, tmp_path):
    open_table(window, tmp_path, f"a{RARE}")
    assert "U+30EDD" in complaint(window)
    export(window, tmp_path / "a.png")
    assert "U+30EDD" in complaint(window) and (tmp_path / "a.png").exists()
