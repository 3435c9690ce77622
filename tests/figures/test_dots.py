import numpy as np
import pytest

from foldviz.core.palette import LIGHT, categories, rgb
from foldviz.figures import dots
from foldviz.figures.canvas import canvas
from foldviz.figures.dots import lit_discs


def picture(places, colours):
    with canvas((500, 400), 200, 8, LIGHT) as drawn:
        (axes,) = drawn.panels()
        axes.add_collection(
            dots.Dots(
                axes, places, np.insert(colours / 255, 3, 1, 1)[:, None], 1.2, lit_discs(1)[0]
            ),
            autolim=False,
        )
        axes.set(xlim=(-2, 3), ylim=(-2, 3))
        drawn.figure.canvas.draw()
        return np.array(drawn.figure.canvas.buffer_rgba(), float)


@pytest.mark.parametrize("shift", [0, 100], ids=["partly in view", "out of view"])
def test_stamped_points_match_those_that_matplotlib_draws(monkeypatch, shift):
    places = np.random.default_rng(0).standard_normal((25_000, 2)) + shift
    colours = rgb(categories(2))[(places[:, 1] > 0.5 * places[:, 0]).astype(int)]
    stamped = picture(places, colours)
    monkeypatch.setattr(dots, "_FEWEST_STAMPED", 10**9)
    assert np.abs(stamped - picture(places, colours)).mean() < 3
