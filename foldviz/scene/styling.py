"""A scene in the user's own colours and axis names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from foldviz.core import palette
from foldviz.core.errors import InputError
from foldviz.core.values import Array
from foldviz.core.variables.colouring import RAMP_STEPS, Legend
from foldviz.scene.scene import Scene
from foldviz.view import Look


def checked_colours(colours: Sequence[str]) -> tuple[str, ...]:
    """As hexadecimal; an empty one stays empty."""
    from matplotlib.colors import is_color_like, to_hex

    for colour in colours:
        if colour and not is_color_like(colour):
            raise InputError(f"{colour!r} is not a colour. Give a name such as teal, or #1b9e77.")
    return tuple(colour and to_hex(colour) for colour in colours)


def overridden(usual: Sequence[str], chosen: Sequence[str]) -> tuple[str, ...]:
    """`usual`, with each entry replaced by its counterpart in `chosen` unless that is empty."""
    return tuple(new or old for old, new in zip(usual, chain(chosen, repeat("")), strict=False))


def restyled(scene: Scene, look: Look) -> Scene:
    scene = replace(scene, look=look, names=scene.names if look.names else ())
    if not look.box:
        scene = replace(scene, box=replace(scene.box, is_drawn=False))
    if any(look.axis_names):
        names = overridden(scene.box.names, look.axis_names)
        scene = replace(scene, box=replace(scene.box, names=names))
    if look.colours:
        scene = _recoloured(scene, checked_colours(look.colours))
    return scene if look.legend else replace(scene, legend=Legend(""))


def _recoloured(scene: Scene, chosen: tuple[str, ...]) -> Scene:
    legend = scene.legend
    if legend.ramp:
        ramp = tuple(filter(None, chosen))
        if len(ramp) < 2:
            raise InputError("These colours show a number, so give two or more to run between.")
        old, new = (
            palette.hexes(palette.ramp_colours(stops, RAMP_STEPS)) for stops in (legend.ramp, ramp)
        )
        legend = replace(legend, ramp=ramp)
    elif legend.entries and not legend.codes and len(np.unique(scene.colours, axis=0)) > 2:
        raise InputError("These colours blend two numbers, and cannot be replaced.")
    else:
        hidden = [legend.codes.index(code) for code in legend.hidden if code in legend.codes]
        old = tuple(
            colour for at, (_, colour) in enumerate(legend.entries) if colour and at not in hidden
        )
        new = overridden(old, chosen)
    swaps = dict(zip(old, new, strict=True))

    def swapped(colours: Array) -> Array:
        distinct, which = palette.distinct_colours(colours)
        table = tuple(swaps.get(colour, colour) for colour in palette.hexes(distinct))
        return palette.rgb(table)[which] if table else colours

    entries = tuple((text, swaps.get(colour, colour)) for text, colour in legend.entries)
    beads = scene.beads
    if beads is not None and beads.colours is not None:
        beads = replace(beads, colours=swapped(beads.colours))
    return replace(
        scene,
        beads=beads,
        colours=swapped(scene.colours),
        legend=replace(legend, entries=entries),
        ghost=scene.ghost and replace(scene.ghost, colours=swapped(scene.ghost.colours)),
        meshes=tuple(
            replace(mesh, colour=swaps.get(mesh.colour, mesh.colour)) for mesh in scene.meshes
        ),
    )
