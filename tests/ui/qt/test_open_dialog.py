import numpy as np
import pandas as pd

from foldviz.options import Options
from foldviz.sources.dropped import paired
from foldviz.ui.qt.files.open_dialog import OpenDialog
from tests.samples import FRAME, X, Y


def test_what_is_dropped_goes_to_its_field(tmp_path):
    x, y, book = (tmp_path / name for name in ("x.npy", "y.npy", "a.xlsx"))
    np.save(x, X)
    np.save(y, Y)
    FRAME.to_excel(book)
    (dataset := tmp_path / "dataset").mkdir()
    FRAME.to_csv(dataset / "train.csv.gz")
    for data in (y, book, dataset):
        assert paired([data, x]) == paired([x, data]) == Options(str(x), str(data))
    assert paired([dataset]) == Options("", str(dataset))


def test_axes_encoder_options_and_a_dropped_table_of_vectors(window, qtbot, tmp_path):
    np.save(stack := tmp_path / "h.npy", np.stack([X, X], 1))
    FRAME.to_excel(book := tmp_path / "a.xlsx", index=False)
    dialog = OpenDialog(window.session, window, "Open", str(stack), str(book))
    qtbot.waitUntil(lambda: "Layout" in dialog.status.text(), timeout=30_000)
    dialog.texts["layout"].setText("rows,tokens,units")
    dialog.choices["pooling"].select("last")
    qtbot.waitUntil(lambda: dialog.preview is not None, timeout=30_000)
    assert dialog.preview.labels == ("animal", "good")
    assert dialog.options() == Options(
        str(stack), str(book), layout="rows,tokens,units", pooling="last"
    )

    dialog.source.setText("fold")
    assert not dialog.switches["untrained"].isEnabled() and not dialog.texts["layout"].isEnabled()
    dialog.switches["encoder_layers"].setChecked(True)
    assert dialog.switches["untrained"].isEnabled() and dialog.choices["pooling"].isEnabled()
    dialog.reject()

    pd.DataFrame(X).join(FRAME).to_csv(table := tmp_path / "units.csv")
    dialog = OpenDialog(window.session, window, "Open", "", str(table), dropped=True)
    qtbot.waitUntil(lambda: dialog.source.text() == str(table), timeout=30_000)
    assert dialog.options() == Options(str(table))
    dialog.reject()


def test_a_sample_applies_only_to_a_model_that_is_run(window):
    dialog = OpenDialog(window.session, window, "Open", "hf:some/model", "example:reviews")
    dialog.sample.setValue(300)
    assert dialog.options().sample == 300
    dialog.source.setText("fold")
    assert not dialog.sample.isEnabled() and dialog.options().sample is None
    dialog.reject()
