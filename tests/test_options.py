import numpy as np
import pytest

import foldviz
from foldviz import InputError
from foldviz.sources import model_options
from tests.samples import X, Y


@pytest.mark.parametrize(
    ("source", "option"),
    [
        ("arrays", "--pooling=mean"),
        ("arrays", "--activation=tanh"),
        ("arrays", "--pin=a"),
        ("hf:gpt2", "--activation=tanh"),
        ("hf:gpt2", "--encoder-layers"),
        ("hf:gpt2", "--layout=rows,units"),
        ("fold", "--untrained"),
        ("fold", "--pooling=last"),
        ("fold", "--layout=rows,units"),
    ],
)
def test_an_option_that_cannot_apply_is_refused_by_name(tmp_path, run, source, option):
    np.savez(tmp_path / "a.npz", h=X, y=Y)
    status, _, message = run("audit", tmp_path / "a.npz" if source == "arrays" else source, option)
    assert status == 2 and f"{option.partition('=')[0]} does not apply" in message


def test_python_options_are_checked_too():
    with pytest.raises(InputError, match="no option 'featurs'"):
        foldviz.open("fold", featurs="a")
    with pytest.raises(InputError, match="data= does not apply to from_arrays"):
        foldviz.from_arrays(X, data="rows.csv")
    with pytest.raises(InputError, match="--layout names 3 axes"):
        foldviz.from_arrays(X, layout="rows,layers,units")


def test_a_head_takes_its_encoders_options_with_its_layers():
    assert "pooling" in set(model_options("fold", True)) - set(model_options("fold"))
