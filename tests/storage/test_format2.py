"""Studies that release 0.3.0 saved, beside what it said of them.

`server` is a sample of the rows in a tiny Llama of 32 layers, and opens without that model.
"""

import json
from pathlib import Path

import pytest

import foldviz
from tests.storage.recorded import check_results

SAVED = Path(__file__).parent / "format2"


@pytest.mark.parametrize("name", ["server", "tokens"])
def test_it_opens_whole_and_again_once_saved_anew(tmp_path, name):
    expected = json.loads((SAVED / f"{name}.json").read_text())
    foldviz.save(foldviz.open(SAVED / f"{name}.foldviz"), again := tmp_path / "again.foldviz")
    for path in (SAVED / f"{name}.foldviz", again):
        study = foldviz.open(path)
        held = set(study.store.measurements)
        check_results(study, expected)
        assert set(study.store.measurements) == held, "the saved results must be found, not redone"
        assert (study.layers, len(study.rows)) == (expected["layers"], expected["rows"])


def test_a_saved_patch_is_printed_without_the_model(run):
    status, out, err = run("patch", SAVED / "server.foldviz", "--layer=block31", "--feature=late")
    assert status == 0 and "Only the saved outputs are shown" in out, err


def test_columns_keep_the_reading_that_their_results_were_measured_with():
    """Release 0.3.0 saved this, when times and months with a stray were plain classes."""
    study = foldviz.open(Path(__file__).parent / "columns2.foldviz")
    kinds = {name: study.rows.variable(name).kind for name in study.rows.columns}
    assert kinds == dict(time="categorical", month="categorical", day="cyclic", word="cyclic")
    assert study.rows.variable("word").levels[:3] == tuple(study.rows.columns["word"][:3])
    saved = study.geometry("layer", "time")
    assert saved.kind == "loop" and saved.places.tolist() == list(range(12))
