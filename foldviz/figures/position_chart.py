"""The map of one variable by layer and position."""

from itertools import product

import numpy as np

from foldviz.core import palette
from foldviz.figures.canvas import Canvas, Chart
from foldviz.intervene.positions import STEER_MAPS, PositionMap, positions_sentence
from foldviz.questions.views import cell_of
from foldviz.study import Study
from foldviz.view import GEOMETRY, View


def positions_chart(study: Study, view: View) -> Chart:
    name = view.axes.variable if view.axes.kind == GEOMETRY else cell_of(view)[1]
    return chart_of_positions(study.positions(name))


def chart_of_positions(position_map: PositionMap) -> Chart:
    maps = [("Where it can be read", "held-out R²", position_map.read, "#39424c")]
    if position_map.steered:
        measure, steered, random = position_map.steering
        beyond = steered - random.clip(0)
        maps.append(("Where steering matters", f"{measure}, minus random", beyond, palette.TEAL))

    def draw(canvas: Canvas) -> None:
        from matplotlib.colors import LinearSegmentedColormap

        step = 1 + len(position_map.layers) // 16
        panels = canvas.figure.subplots(1, len(maps), sharey=True, squeeze=False)[0]
        for axes in panels:  # before the colour bars, which would count as more panels
            canvas.name_ticks(axes, list(position_map.positions))
        for axes, (title, measure, shares, colour) in zip(panels, maps, strict=True):
            shades = LinearSegmentedColormap.from_list("", ("#f1f2f4", colour))
            ticks = np.arange(len(position_map.positions)), np.arange(len(position_map.layers))
            cells = axes.pcolormesh(
                *ticks, shares, cmap=shades, vmin=0, vmax=1, ec=canvas.theme.background, lw=0.5
            )
            bar = canvas.figure.colorbar(cells, location="bottom", shrink=0.7, ticks=(0, 0.5, 1))
            bar.set_label(measure if canvas.columns > 90 else measure.split(",")[0].split()[-1])
            bar.solids.set(rasterized=False, edgecolor="face")
            axes.set(title=title, xlabel="token position", frame_on=False)
            axes.set_yticks(
                ticks[1][::step],
                [palette.shortened(layer, 20) for layer in position_map.layers[::step]],
            )
            axes.tick_params(length=0)

    cells = list(product(position_map.layers, position_map.positions))
    table = dict(zip(("layer", "position"), zip(*cells, strict=True), strict=True))
    every_map = {name: getattr(position_map, name) for name in ("read", *STEER_MAPS)}
    numbers = {name: shares.ravel() for name, shares in every_map.items() if shares is not None}
    return Chart(
        f"{position_map.feature}, by layer and position",
        positions_sentence(position_map),
        draw,
        table | numbers,
    )
