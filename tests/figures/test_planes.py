import numpy as np

import foldviz
from foldviz.core.palette import LIGHT
from foldviz.figures.canvas import canvas
from foldviz.figures.kinds import make_chart
from foldviz.scene.opening import view_of
from tests.find.manifolds.test_geometry import circle, layer_of


def first_plane(study, layer, variable):
    """Its title, and each label with its box on the page."""
    chart = make_chart(study, view_of(study, layer, variable), "planes")
    with canvas((600, 600), 96, 9, LIGHT) as drawn:
        chart.draw(drawn)
        drawn.finish(chart.title, None)
        drawn.figure.canvas.draw()
        axes = drawn.figure.axes[0]
        return axes.get_title(), {text.get_text(): text.get_window_extent() for text in axes.texts}


def test_a_period_of_ten_shows_its_digits():
    values = np.arange(60)
    codes = np.arange(1200) % 60
    layer = layer_of(np.column_stack([circle(values / 10), values / 15]), codes)
    title, labels = first_plane(foldviz.from_arrays(layer, {"n": codes}), "layer", "n")
    assert title == "period 10: n mod 10" and "".join(labels) == "0123456789"


def test_a_loop_names_values_that_do_not_overlap():
    title, labels = first_plane(foldviz.open("adder"), "hidden0", "sum")
    assert title == "24 turns for 59 sums" and {"0", "1", "2"} <= set(labels)
    boxes = list(labels.values())
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
