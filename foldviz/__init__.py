"""Find the features that a linear probe misses, see their shape, and patch them.

Importing this is instant: each function loads what it needs when it is called.
"""

from __future__ import annotations  # so that a signature can be read before its types are loaded

import warnings
from collections.abc import Callable, Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foldviz.core.errors import InputError
from foldviz.core.inputs import note_given, recording_inputs
from foldviz.version import __version__

if TYPE_CHECKING:
    from foldviz.lab.recipes import Recipe
    from foldviz.lab.sweeps import SweepResult
    from foldviz.lab.zoo import Exhibit
    from foldviz.study import Study
    from foldviz.view import View

__all__ = [
    "InputError",
    "__version__",
    "export_rows",
    "figure",
    "from_arrays",
    "from_module",
    "open",
    "report",
    "save",
    "show",
    "sweep",
    "train",
    "zoo",
]
type PathText = str | PathLike[str]


def _options(source: PathText, given: dict[str, Any]) -> Any:
    from foldviz.options import Options

    return Options.given(fspath(source), given)


def open(source: Any, labels: Any = None, *, tokenizer: Any = None, **options: Any) -> Study:
    """Open any source. The options are the command line's: `data=`, `features=`, `group=`, …

    `source` is a path, `hf:NAME`, a loaded Hugging Face model with its `tokenizer`, or a
    TransformerLens bridge. `data` is a path, a data frame or a dict of columns. With
    `pooling="tokens"`, `labels` may map names to functions of a text and its tokens.
    """
    from foldviz.sources import open_given

    return open_given(source, tokenizer, labels, options)


@recording_inputs
def from_arrays(layers: Any, labels: Any = None, **options: Any) -> Study:
    """`layers` is a (rows, units) array, a stack, a dict or list of them, or TransformerLens's
    activation cache; `labels` is `{name: array}`, a data frame or a table's path. The options are
    `text`, `features`, `numeric`, `group`, `split`, `seed` and `device`, and for a stack `layout`
    and `pooling`."""
    from foldviz.sources.activations import STORED_OPTIONS, python_contents, stored_study
    from foldviz.sources.columns import with_roles
    from foldviz.sources.lens_cache import cache_contents, is_lens_cache, with_cache_layout

    note_given(layers, labels, options)
    labels, chosen = with_roles(labels, options, "from_arrays", STORED_OPTIONS)
    if is_lens_cache(layers):
        return stored_study("cache", cache_contents(layers), labels, with_cache_layout(chosen))
    return stored_study("arrays", python_contents(layers), labels, chosen)


@recording_inputs
def from_module(
    model: Any,
    inputs: Any,
    labels: Any = None,
    layers: Sequence[str] | None = None,
    outputs: Sequence[str] | None = None,
    units: Mapping[str, int] | None = None,
    read_output: Callable[[Any], Any] | None = None,
    position: Any = None,
    **options: Any,
) -> Study:
    """Any `torch.nn.Module`, on a tensor, a tuple or dict of tensors, or a `DataLoader`.

    `layers` names the submodules to watch and `outputs` the outputs. Where it is unclear, `units`
    gives a layer's axis of units, and `read_output` turns what the module returns into
    (rows, outputs). With `pooling="tokens"` each position is a row. `pooling="first"` or
    `"last"` reads one token of each input, and so does `position`: a number, or one for each input.
    The rest is as in `from_arrays`.
    """
    from foldviz.sources.columns import with_roles
    from foldviz.sources.live import module_study

    note_given(inputs, labels, options)
    labels, chosen = with_roles(labels, options, "from_module", ("pooling",))
    return module_study(
        model,
        inputs,
        labels,
        layers,
        outputs,
        chosen.roles,
        chosen.seed,
        chosen.device,
        units or {},
        read_output,
        chosen.pooling,
        position,
    )


def show(
    study: Study | PathText = "fold", block: bool | None = None, inline: bool | None = None
) -> Any:
    """Open the window, which blocks in a script and returns at once in IPython. A notebook with no
    display gets a live view in its cell instead; `inline` asks for that, or refuses it."""
    from foldviz.ui.surroundings import has_display, is_in_notebook

    if inline is None:
        inline = is_in_notebook() and not has_display()
    if inline:
        from foldviz.ui.web.opening import show_inline

        return show_inline(open(study) if isinstance(study, str | PathLike) else study)
    from foldviz.ui.qt.launch import launch

    return launch(_options(study, {}) if isinstance(study, str | PathLike) else study, block)


def save(study: Study, path: PathText) -> None:
    """Write a `.foldviz` file, with every result so far."""
    from foldviz.storage.saved import save_study

    save_study(study, Path(path))


def figure(
    study: Study,
    path: PathText | None = None,
    kind: str = "view",
    layer: str | None = None,
    feature: str | None = None,
    view: View | None = None,
    against: Study | None = None,
    range: Sequence[object] | None = None,
    **page: Any,
) -> Any:
    """Export a figure as PNG, SVG, PDF, GIF, MP4 or HTML, or its numbers as CSV. With no `path`,
    return it as a matplotlib `Figure`, to edit and save.

    `page` takes `preset`, `size`, `dpi`, `transparent`, `dark`, `title` and `caption`; and
    `axis_names`, `colours`, `point_size`, `opacity`, `box`, `legend`, `names` and `faint_rows`.
    `range` gives the first and last value of a variable to show."""
    from dataclasses import replace

    from foldviz.figures.export import editable_figure, export_figure
    from foldviz.figures.fonts import MissingFontWarning
    from foldviz.figures.kinds import check_takes_other
    from foldviz.figures.page import Page
    from foldviz.figures.pictures import on_geometry
    from foldviz.scene.opening import second_model_picture, view_of, with_span
    from foldviz.view import Look, restyled_view

    looks = {name: page.pop(name) for name in list(page) if name in Look.__dataclass_fields__}
    view = restyled_view(view or view_of(study, layer, feature), looks)
    if range is not None:
        view = with_span(study, on_geometry(study, view), range)
    if against is not None:
        check_takes_other(kind)
        view = replace(view, twin=view.twin or second_model_picture(view.layer, against))
    drawn = None
    if path is None:
        drawn, notice = editable_figure(study, view, kind, Page(**page), against)
    else:
        notice = export_figure(study, view, kind, Path(path), Page(**page), against)
    if notice:
        warnings.warn(notice, MissingFontWarning, stacklevel=2)
    return drawn


def report(study: Study, path: PathText) -> None:
    """Write one self-contained HTML file."""
    from foldviz.figures.report import write_report

    write_report(study, Path(path))


def export_rows(study: Study, rows: Sequence[int], path: PathText) -> None:
    """Write these rows, under their original numbers, as CSV, JSON Lines or Parquet."""
    from foldviz.figures import tables

    tables.export_rows(study, rows, Path(path))


def zoo(*sources: PathText, **options: Any) -> tuple[Exhibit, ...]:
    """These models, or the bundled ones, side by side."""
    from foldviz.lab.zoo import Zoo, measure_zoo

    return Zoo(measure_zoo([_options(source, options) for source in sources]))


def train(
    recipe: str | Recipe, out: PathText, seed: int = 0, overwrite: bool = False, **options: Any
) -> Study:
    """Train a head into the folder `out`, and open it. The options describe the `data=`."""
    from foldviz.lab.adder import ADDER, train_adder
    from foldviz.lab.recipes import find_recipe
    from foldviz.lab.training import train_model
    from foldviz.options import DATA_OPTIONS

    rows = _options("", options)
    if recipe == ADDER:
        rows.refuse_all_but((), "the adder", in_python=True)
        train_adder(seed, Path(out), overwrite)
        return open(out)
    chosen = find_recipe(recipe) if isinstance(recipe, str) else recipe
    rows.refuse_all_but(DATA_OPTIONS, "train", in_python=True)
    train_model(chosen, rows, seed, Path(out), overwrite)
    return open(out)


def sweep(kind: str, out: PathText, data: PathText | None = None, **plan: Any) -> SweepResult:
    """Run or resume the `emergence` or `evasion` sweep; `plan` fills in a `SweepPlan`."""
    from foldviz.lab.sweeps import SweepPlan, run_sweep

    return run_sweep(SweepPlan(kind, **plan), _options("", {"data": data}), Path(out))
