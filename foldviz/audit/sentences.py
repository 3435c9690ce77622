"""Findings in plain words, for the window, the command line and the report alike."""

from collections.abc import Iterable

from foldviz.audit import verdicts
from foldviz.audit.evidence import Evidence
from foldviz.audit.links import LinkReport
from foldviz.audit.power import Tally
from foldviz.audit.results import Audit, Cell, Diagnosis
from foldviz.find.manifolds.ring import ClassRing
from foldviz.intervene.circuit import Circuit
from foldviz.intervene.sweep import TauSweep
from foldviz.intervene.use import CONFOUNDED, DECODABLE, OTHERWISE, UNFOLLOWED, UNREACHED, USED, Use
from foldviz.numerics.linking import Linking
from foldviz.numerics.probes.complexity import Complexity

_WITHOUT_FIGURES = {
    UNREACHED: "No patch of this layer moves the output, so it says nothing of whether the model "
    "uses it.",
    CONFOUNDED: "Whether the model uses it is confounded: the patch also moves whatever is "
    "correlated with it or shares its directions, and that could explain the effect.",
    verdicts.NOT_FOUND: "No probe finds it here, so there are no axes whose use could be tested.",
}


_MEANINGS = {
    verdicts.HIDDEN: "The layer holds it, though a linear probe reads it as noise.",
    verdicts.PARTLY_HIDDEN: "The layer holds more of it than a linear probe finds.",
    verdicts.LINEAR: "One direction in the layer is enough to read it.",
    verdicts.WEAK: "No probe reads it well, though some beat chance.",
    verdicts.INCONCLUSIVE: "There are too few rows to tell.",
    verdicts.NOT_FOUND: "No probe reads it. That does not show that it is absent.",
}

NO_MODEL = "The model is not on this machine, so nothing was patched."


def listed(names: Iterable[object]) -> str:
    *first, last = [str(name) for name in names] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _plural(noun: str, count: int) -> str:
    return f"{noun}s" if count > 1 else noun


def headline(cell: Cell) -> str:
    if cell.shape:
        return f"{cell.feature} is {cell.verdict} at {cell.layer}: {cell.shape.phrase}."
    if cell.verdict == verdicts.TOO_FEW_ROWS:
        return f"{cell.feature} has too few rows for a verdict."
    if cell.is_reversed:
        return f"{cell.feature} is reversed at {cell.layer}: held-out rows run the other way."
    if cell.verdict == verdicts.INCONCLUSIVE:
        return f"Whether {cell.feature} is hidden at {cell.layer} is inconclusive."
    words = {verdicts.WEAK: "only weakly readable"}
    return f"{cell.feature} is {words.get(cell.verdict, cell.verdict)} at {cell.layer}."


def finding(diagnosis: Diagnosis) -> list[str]:
    """What was found and how sure it is, to follow the headline."""
    cell = diagnosis.cell
    said = []
    if cell.linear and cell.nonlinear and cell.gap and cell.rank:
        said.append(
            f"On {cell.held_out_rows:,} held-out rows a linear probe reads {cell.metric} "
            f"{cell.linear} and {cell.reader} {cell.nonlinear}, with 95% intervals."
        )
    if cell.is_hidden and cell.gap:
        said.append(
            f"The gap, {cell.gap}, stays clear of zero after allowing for every cell tried."
        )
    if cell.needed and cell.gap:
        said.append(
            f"The gap, {cell.gap}, may be wide enough to hide it, and may not. About "
            f"{cell.needed.count:,} {cell.needed.unit} in all would settle that."
        )
    if cell.verdict == verdicts.NOT_FOUND and cell.rank and not cell.is_reversed:
        said.append(
            "That does not show it is absent: a shape can escape every probe among "
            f"{cell.rank} directions."
        )
    if cell.numeric and cell.linear and cell.rank:
        said.append("Shapes, patches and the probe ladder split it at its median.")
    if diagnosis.can_go_deeper:
        said.append("These rows allow a search for rings and links in its widest directions only.")
    said += cell.shape.remarks() if cell.shape else []
    if diagnosis.side:
        name, auc = diagnosis.side
        said.append(f"Which wall a row lands on is set by {name} (AUC {auc:z.2f}).")
    for name, harmonic in (diagnosis.shares_plane_with or {}).items():
        said.append(f"It shares its plane with {name}, at harmonic {harmonic}.")
    return said + ([cell.note] if cell.note else [])


def plain_meaning(cell: Cell) -> str:
    """What the verdict means, with no statistics."""
    if cell.is_reversed or not cell.linear:
        return cell.note or ""
    return _MEANINGS.get(cell.verdict, "")


def summary(audit: Audit) -> str:
    if not audit.cells:
        return "There are no labels to probe."
    count = len(audit.cells)
    hidden = len(audit.hidden)
    few = sum(cell.verdict == verdicts.TOO_FEW_ROWS for cell in audit.cells)
    if few == count:
        return "There are too few rows for any verdict."
    cells = f"{count - few} {_plural('cell', count - few)}"
    if few:
        cells += f"; {few} more had too few rows"
    if hidden:
        said = [f"A linear probe misses {hidden} of {cells}."]
    else:
        said = [f"No hidden feature was found in {cells}."]
    if unsure := sum(cell.verdict == verdicts.INCONCLUSIVE for cell in audit.cells):
        said.append(f"{unsure} {'is' if unsure == 1 else 'are'} inconclusive.")
    if backward := sum(cell.is_reversed for cell in audit.cells):
        said.append(f"In {backward}, the probe is reversed: held-out rows run the other way.")
    return " ".join(said)


def use_in_short(use: Use) -> str:
    if use.verdict == USED and not use.has_shortcut:
        return "The final vector depends on it." if use.output_is_probe else "The model uses it."
    if use.verdict == DECODABLE and not use.has_shortcut:
        return "Patching it here does not move the answer."
    return "Whether the model uses it is not settled."


def use_sentence(use: Use) -> str:
    output = use.output if use.output_is_own else f"“{use.output}”"
    moved = "the whole answer toward theirs" if use.is_whole_answer else output
    measured = (
        f"giving {use.rows} held-out rows the other class's coordinates moves {moved} by "
        f"{use.effect:z.2f} standard deviations (random directions: up to {use.random_effect:z.2f})"
    )
    if use.verdict == UNFOLLOWED:
        return (
            f"The model's answer does not follow it (AUC {use.output_auc:z.2f} for {output}), so a "
            "patch cannot show whether it is used. Choose an output that it should change."
        )
    if use.has_shortcut:
        return (
            f"The model seems to read a shortcut that goes with it: {output} follows it at AUC "
            f"{use.output_auc:z.2f} only, and the patch moves the output by dragging that along."
        )
    if use.verdict == USED:
        flips = ""
        if use.flipped_share > 0:
            flips = f" and flips {use.flipped_share:.0%} of its verdicts"
        reader = "The final vector depends on it" if use.output_is_probe else "The model uses it"
        caveat = "" if use.output_is_own else " Any correlate that has no label moves with it."
        return f"{reader} here: {measured}{flips}.{caveat}"
    if use.verdict == OTHERWISE:
        return (
            f"The output follows it, but not along these axes: {measured}, while giving them the "
            f"whole layer moves it by {use.whole_effect:z.2f}. The model reads it another way, or "
            "reads something that goes with it."
        )
    if use.verdict == DECODABLE and use.has_bypass:
        return (
            f"It is merely decodable from this layer's vector: {measured}. Other positions, tokens "
            "or routes may still carry it to the output."
        )
    if use.verdict == DECODABLE:
        return f"It is merely decodable here: {measured}."
    return _WITHOUT_FIGURES.get(use.verdict, f"Whether the model uses it is unclear: {measured}.")


def sweep_sentence(sweep: TauSweep) -> str:
    name = sweep.followed.name
    low, high = sweep.data_range
    inside = (sweep.tau >= low) & (sweep.tau <= high)
    said = [
        f"Over {sweep.rows:,} {_plural('row', sweep.rows)} the mean {sweep.followed.title} "
        "runs from "
        f"{sweep.curve.min():z.1f} to {sweep.curve.max():z.1f}. The data lies between τ = "
        f"{low:z.1f} and {high:z.1f}."
    ]
    if sweep.evenness is not None:
        said.append(f"The curve is {sweep.evenness:.0%} even in τ.")
    changed = {
        other: share[inside].max(initial=0)
        for other, share in sweep.changed_share.items()
        if other != name
    }
    if changed:
        worst = max(changed, key=lambda other: changed[other])
        said.append(
            f"Within that range the largest side effect flips {worst} on {changed[worst]:.0%} "
            "of rows."
        )
    return " ".join(said)


def linking_sentence(linking: Linking) -> str:
    if linking.number is None:
        return f"No linking number in this projection. {linking.reason}"
    return (
        f"Linking number {linking.number} in this projection, the same across bin counts and "
        "resamples."
    )


def link_sentence(link: LinkReport) -> str:
    said = linking_sentence(link.linking)
    if link.shuffled is not None:
        shuffled = "none" if link.shuffled.number is None else link.shuffled.number
        said += f" It was measured on {link.measured_on} rows; shuffled labels give {shuffled}."
    return said + (
        f" A linear probe on the whole layer reads {link.linear}." if link.linear else ""
    )


def evidence_sentences(evidence: Evidence) -> list[str]:
    said = [
        (
            f"Bootstrap: linear {evidence.linear}, non-linear {evidence.nonlinear}, gap "
            f"{evidence.gap}."
        ),
        "With shuffled labels the two probes read {:z.2f} and {:z.2f}.".format(*evidence.shuffled),
    ]
    if evidence.bag_of_words:
        said.append(f"A bag of words, with no model, reads {evidence.bag_of_words}.")
    said.append(
        f"The class centroids are {evidence.centroid_distance:.3g} apart, in a layer with "
        f"{evidence.live_units} live units and rank {evidence.rank}."
    )
    if evidence.label_correlations:
        other, size = max(evidence.label_correlations.items(), key=lambda item: abs(item[1]))
        said.append(f"No other label correlates with it more than {other} does ({size:+z.3f}).")
    for name, spectrum in (("raw", evidence.raw), ("whitened", evidence.whitened)):
        if spectrum is not None:
            said.append(
                f"Along the top {name} covariance-difference axis the variance ratio is "
                f"{spectrum.variance_ratio:z.1f} and the magnitude reads "
                f"{spectrum.magnitude_auc:z.2f}."
            )
    if evidence.gated_by:
        gates = listed(f"{name} ({evidence.gates[name]:z.2f})" for name in evidence.gated_by)
        said.append(f"It becomes linear once another label is held fixed: {gates}.")
    elif evidence.gates:
        said.append("No other label gates it.")
    return said


def complexity_sentence(complexity: Complexity) -> str:
    units = complexity.fewest_units
    if units is None:
        return f"No probe of up to {max(complexity.aucs)} ReLU units reaches AUC 0.90."
    return f"A probe needs {units} ReLU {_plural('unit', units)} to reach AUC 0.90."


def power_sentence(power: dict[str, Tally]) -> str:
    counts = listed(f"{name} {tally}" for name, tally in power.items())
    return f"Planted in this layer, with these rows and groups, the audit names: {counts}."


def circuit_sentence(circuit: Circuit) -> str:
    return (
        f"In {circuit.layer}, the units that read +s are {listed(circuit.plus_units)}; those that "
        f"read −s are {listed(circuit.minus_units)}."
    )


def class_ring_sentence(column: str, ring: ClassRing) -> str:
    if ring.may_be_ring:
        order = " → ".join(ring.order)
        return f"The class means of {column} may form a ring: {ring.reason}. The order is {order}."
    if not ring.is_ring:
        return f"The class means of {column} do not form a ring: {ring.reason}."
    return (
        f"The class means of {column} lie on a ring, {ring.reason} (p = {ring.probability:.1g}): "
        f"{' → '.join(ring.order)}. The plane holds {ring.plane_share:.0%} of their variance."
    )
