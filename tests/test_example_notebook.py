"""The example notebook runs in a real kernel, with no display."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "docs" / "examples" / "months.ipynb"


def test_it_goes_from_a_loaded_model_to_a_figure(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()

    def shown_by(code):
        (cell,) = (cell for cell in cells if code in cell.source)
        return cell.outputs[-1]

    assert "<img" in shown_by('geometry("block3"').data["text/html"]
    plain, steered = shown_by("study.steering").text.splitlines()
    assert steered.split()[-1] in ("October", "November", "December")
    assert steered != plain
    assert "image/png" in shown_by("foldviz.figure").data
    assert (tmp_path / "months.pdf").stat().st_size
    live, still = next(cell for cell in cells if "foldviz.show" in cell.source).outputs[:2]
    assert "application/vnd.jupyter.widget-view+json" in live.data
    assert "data:image/png" in still.data["text/html"]
