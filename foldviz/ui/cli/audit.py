"""The audit command: the grid, or one cell with all its evidence."""

from argparse import Namespace
from typing import Any

from foldviz.audit import sentences
from foldviz.audit.notes import readable_notes
from foldviz.audit.results import Audit, Cell
from foldviz.audit.verdicts import HIDDEN, LINEAR, PARTLY_HIDDEN, VERDICTS
from foldviz.core.errors import InputError, MissingModel, unknown
from foldviz.core.scoring.metrics import AUC
from foldviz.find.manifolds.sentences import geometry_headline
from foldviz.questions.geometry import shaped_variables
from foldviz.questions.introduction import introduction
from foldviz.scene.opening import leading_geometry
from foldviz.study import Study
from foldviz.ui.cli.analyses import opened
from foldviz.ui.cli.output import Answer, table

_MOST_ACROSS = 8  # columns a table; a wider grid is split, so that its lines do not wrap


def audit(arguments: Namespace) -> Answer:
    failing = set(arguments.fail_on)
    if HIDDEN in failing:
        failing.add(PARTLY_HIDDEN)
    for verdict in failing - set(VERDICTS):
        raise unknown("verdict", verdict, VERDICTS)
    one_cell = arguments.layer is not None and arguments.feature is not None
    if (arguments.cv or arguments.power or arguments.output) and not one_cell:
        raise InputError("--cv, --power and --output need both --layer and --feature.")
    study = opened(arguments)
    if not study.features and (arguments.feature or not shaped_variables(study)):
        given = getattr(arguments, "data", None)
        advice = f"There are no labels to probe{'' if given else '; name a table with --data'}."
        without_labels = "The window and foldviz inspect can explore the rows without any."
        raise InputError(" ".join([advice, without_labels, *readable_notes(study.rows.notes)]))
    if one_cell:
        study.diagnose(arguments.layer, arguments.feature, arguments.output, arguments.deep)
        result = study.audit(arguments.layer, arguments.feature)
        lines, extra = _evidence(study, result.cells[0], arguments)
    else:
        result = study.audit(arguments.layer, arguments.feature, arguments.deep)
        extra = {}
        lines = [sentences.summary(result)] if result.cells else []
        lines += [*_grid(result), *_findings(study, result, arguments.deep)]
        if arguments.feature is None and (shape := leading_geometry(study, arguments.layer)):
            lines.insert(0, f"{geometry_headline(shape)} See foldviz geometry.")
        lines = lines or ["No variable shows a shape, and there are no labels to probe."]
        lines = [introduction(study).without_a_picture, "", *lines]
    content = result.to_json() | {"accuracy": study.accuracies} | extra
    return Answer(
        [*lines, *(f"Note: {note}" for note in readable_notes(result.notes))],
        content,
        int(any(cell.verdict in failing for cell in result.cells)),
    )


def _grid(result: Audit) -> list[str]:
    if not result.cells:
        return []
    cells = {(cell.feature, cell.layer): cell for cell in result.cells}
    features, layers = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    is_deep = len(layers) > max(_MOST_ACROSS, len(features))  # its layers then run down the page
    down, across = (layers, features) if is_deep else (features, layers)

    def text(row: str, column: str) -> str:
        return _cell_text(cells[(column, row) if is_deep else (row, column)])

    lines = []
    for start in range(0, len(across), _MOST_ACROSS):
        columns = across[start : start + _MOST_ACROSS]
        rows = ([row, *(text(row, column) for column in columns)] for row in down)
        block = table(["linear/non-linear", *columns], rows)
        lines += block[1:] if start else block  # one blank line between two tables
    return lines


def _cell_text(cell: Cell) -> str:
    if cell.linear is None or cell.nonlinear is None:
        return cell.verdict
    scores = f"{cell.linear.value:z.2f}/{cell.nonlinear.value:z.2f} "
    if cell.verdict == LINEAR:
        return scores
    return scores + (cell.verdict.upper() if cell.is_hidden else cell.verdict)


def _findings(study: Study, result: Audit, deep: bool) -> list[str]:
    lines = []
    doubtful = (
        cell for cell in result.cells if cell.needed and cell.gap and cell.gap.value >= AUC.gap
    )
    for cell in (*result.hidden, *doubtful):
        diagnosis = study.diagnose(cell.layer, cell.feature, deep=deep)
        lines += [sentences.headline(cell), *(f"  {line}" for line in sentences.finding(diagnosis))]
    noted = {cell.feature: cell for cell in result.cells if cell.note and not cell.is_hidden}
    return lines + [f"{cell.feature} at {cell.layer}: {cell.note}" for cell in noted.values()]


def _evidence(study: Study, cell: Cell, arguments: Namespace) -> tuple[list[str], dict[str, Any]]:
    place = (cell.layer, cell.feature)
    diagnosis = study.diagnose(*place, arguments.output)
    lines = [sentences.headline(cell), *sentences.finding(diagnosis)]
    content = dict[str, Any]()
    if cell.linear is None or not cell.rank:
        return lines, content
    if study.description.is_runnable:
        try:
            content["use"] = study.use(*place, arguments.output and tuple(arguments.output))
            lines.append(sentences.use_sentence(content["use"]))
        except MissingModel as error:
            lines.append(f"Its use was not tested. {error}")
    evidence = study.evidence(*place)
    complexity = study.complexity(*place)
    content |= {
        "evidence": evidence,
        "complexity": complexity,
        "candidates": diagnosis.candidates,
        "side": diagnosis.side,
        "shares_plane_with": diagnosis.shares_plane_with,
    }
    lines += table(["probe", "held-out AUC [95% interval]"], evidence.ladder.items())
    lines += [*sentences.evidence_sentences(evidence), sentences.complexity_sentence(complexity)]
    spectra = {
        name: " ".join(f"{size:+.3g}" for size in spectrum.eigenvalues[:5])
        for name, spectrum in (("raw", evidence.raw), ("whitened", evidence.whitened))
        if spectrum
    }
    lines += table(["covariance difference", "largest eigenvalues"], spectra.items())
    if diagnosis.candidates:
        candidates = (
            (candidate.name, candidate.auc, candidate.ruled_out_by or "(chosen)")
            for candidate in diagnosis.candidates
        )
        lines += table(["shape", "AUC", "ruled out because"], candidates)[1:]
    if (
        cell.shape
        and "relu" in cell.shape.figures
        and study.description.is_runnable
        and (circuit := study.circuit(*place))
    ):
        content["circuit"] = circuit
        lines.append(sentences.circuit_sentence(circuit))
    if arguments.cv:
        content["folds"] = study.cross_validate(*place)
        lines += table(
            ["probe", *(f"fold {at}" for at in range(1, 6))],
            ([name, *aucs.tolist()] for name, aucs in content["folds"].items()),
        )
    if arguments.power:
        content["power"] = study.power(*place)
        lines.append(sentences.power_sentence(content["power"]))
    return lines, content
