import numpy as np

import foldviz


def test_a_rare_new_feature_keeps_all_its_rows_in_a_sampled_study():
    study = foldviz.from_arrays(np.random.default_rng(0).standard_normal((50_000, 4)))
    (cell,) = study.with_feature("few", range(12)).audit().cells
    assert cell.note.endswith("one has 12.")
    assert study.with_feature("many", range(9000)).rows.probed is study.rows.probed
