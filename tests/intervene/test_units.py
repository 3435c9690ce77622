import datetime as dt

import numpy as np
import pytest
import torch

import foldviz
from foldviz import InputError

CODES = np.random.default_rng(0).permutation(720) % 24
COLUMNS = {
    "hour": [f"{(at - 1) % 12 + 1}{'ap'[at // 12]}m" for at in range(24)],
    "day": [f"{at + 1} March 2024" for at in range(24)],
    "price": [f"${at}.00" for at in range(24)],
    "size": [f"size {letter}" for letter in "qwertyuiopasdfghjklzxcvb"],
}


@pytest.fixture(scope="module")
def study():
    """A model whose answer is the value nearest to its input, on a circle of 24."""
    angles = 2 * np.pi * np.arange(24) / 24
    circle = torch.tensor(np.c_[np.cos(angles), np.sin(angles)]).float()
    model = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Linear(2, 24, bias=False))
    model[1].weight.data = 50 * circle
    inputs = circle[CODES] + 0.01 * torch.randn(720, 2, generator=torch.Generator().manual_seed(0))
    labels = {name: np.array(cells)[CODES] for name, cells in COLUMNS.items()}
    answers = [f"answer {code}" for code in range(24)]
    return foldviz.from_module(
        model, inputs, labels, outputs=answers, cyclic="hour", order={"size": COLUMNS["size"]}
    )


@pytest.mark.parametrize(
    ("name", "how", "code"),
    [
        ("hour", dict(to="3pm"), 15),
        ("hour", dict(to="15:00"), 15),
        ("hour", dict(to=dt.time(15)), 15),
        ("hour", dict(by="120 minutes"), 7),
        ("hour", dict(by="−1"), 4),
        ("day", dict(by="2 days"), 7),
        ("day", dict(by=dt.timedelta(weeks=1)), 12),
        ("day", dict(to="2024-03-10"), 9),
        ("price", dict(to="$12"), 12),
        ("price", dict(by="-$2"), 3),
        ("size", dict(by=1), 6),
    ],
)
def test_a_value_is_steered_and_shown_as_written(study, name, how, code):
    steered = study.steer("input", name, rows=[int(np.argmax(CODES == 5))], **how)
    assert steered.own == (COLUMNS[name][5],)
    assert steered.target == (COLUMNS[name][code],)
    assert steered.top == (f"answer {code}",)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("day", dict(to="2024")),
        ("day", dict(to="03/04/2024")),
        ("price", dict(to="€3")),
        ("price", dict(by="2 days")),
    ],
)
def test_a_value_in_another_unit_is_refused(study, name, how):
    with pytest.raises(InputError, match="as in"):
        study.steer("input", name, **how)
