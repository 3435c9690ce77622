"""The emergence and evasion experiments: many heads, each judged by fresh probes."""

import json
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from foldviz.audit.sentences import listed
from foldviz.audit.verdicts import HIDDEN, LINEAR, PARTLY_HIDDEN
from foldviz.core.errors import InputError, reading, unknown
from foldviz.core.inputs import sparing_inputs
from foldviz.core.locations import replacing
from foldviz.core.parallel import each_result
from foldviz.core.progress import report
from foldviz.core.results import Result
from foldviz.core.scoring.metrics import AUC
from foldviz.core.values import digest, plain
from foldviz.lab.recipes import Recipe
from foldviz.lab.training import train_model, training_inputs
from foldviz.options import Options
from foldviz.sources.heads import read_card

EMERGENCE, EVASION = SWEEPS = ("emergence", "evasion")
# Steps of about three times, since the strength that works is known only roughly.
DEFAULT_STRENGTHS = {
    EMERGENCE: (0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03),
    EVASION: (0.03, 0.1, 0.3),
}
PROBES = ("linear", "trimmed", "quadratic", "deep")
KEPT_ACCURACY = 0.85  # well above chance, so a blind probe means hiding rather than forgetting
_DROPPED_ACCURACY = 0.6  # below this, the model is little better than chance on the feature


@dataclass(frozen=True)
class SweepPlan:
    """A strength weighs the adversary, or the covariance penalty and, five times over, the
    mean penalty. Every combination is run."""

    kind: str
    strengths: tuple[float, ...] | None = None
    seeds: tuple[int, ...] = (0, 1)
    steps: tuple[int, ...] = (2500,)
    widths: tuple[int, ...] = (64,)
    weight_decays: tuple[float, ...] = (0.3,)
    adversaries: tuple[str, ...] = ("linear", "quadratic")
    refit_every: int = 1
    feature: str | None = None
    layer: str = "hidden2"

    def recipes(self) -> list[tuple[float, Recipe]]:
        if self.kind not in SWEEPS:
            raise unknown("sweep", self.kind, SWEEPS)
        strengths = self.strengths or DEFAULT_STRENGTHS[self.kind]
        recipes = []
        if min(strengths) < 0 or self.refit_every < 1:
            raise InputError(
                "Strengths must not be negative, and refits are at least 1 step apart."
            )
        for steps, width, decay in product(self.steps, self.widths, self.weight_decays):
            base = Recipe(
                self.kind,
                features=(self.feature,),
                layer=self.layer,
                steps=steps,
                width=width,
                weight_decay=decay,
            )
            if self.kind == EMERGENCE:
                base = replace(
                    base,
                    pressure="a mean and covariance penalty, no target shape",
                )
                recipes += [
                    (
                        strength,
                        replace(base, mean_penalty=5 * strength, covariance_penalty=strength),
                    )
                    for strength in strengths
                ]
                continue
            for adversary, strength in product(self.adversaries, strengths):
                facing = replace(
                    base,
                    pressure=f"trained against a {adversary} probe",
                    adversary=adversary,
                    refit_every=self.refit_every,
                )
                recipes.append((strength, replace(facing, adversary_strength=strength)))
        return recipes


@dataclass(frozen=True)
class Run:
    """`scores` are those of the model's card; None if training diverged."""

    folder: str
    series: str
    strength: float
    seed: int
    scores: dict[str, Any] | None

    @property
    def kept(self) -> bool:
        return bool(self.scores and self.scores["accuracy"] >= KEPT_ACCURACY)

    @property
    def escaped(self) -> list[str]:
        """The probes that are blind to a feature that the model has kept."""
        scores = self.scores or {}
        return [
            probe
            for probe in PROBES
            if self.kept and scores[probe] is not None and scores[probe] <= AUC.blind
        ]

    @property
    def caught(self) -> bool:
        return bool(self.scores and self.scores["verdict"] in (LINEAR, HIDDEN, PARTLY_HIDDEN))

    @property
    def shape(self) -> str | None:
        return self.scores and self.scores["shape"] and self.scores["shape"]["name"] or None

    @property
    def outcome(self) -> str:
        if self.scores is None:
            return "diverged"
        if not self.kept:
            is_dropped = self.scores["accuracy"] < _DROPPED_ACCURACY
            return "dropped the feature" if is_dropped else "kept it only in part"
        audit = f"audit: {self.scores['verdict']}" + (f", {self.shape}" if self.shape else "")
        return f"kept it; escaped {listed(self.escaped) or 'no probe'}; {audit}"


@dataclass(frozen=True)
class SweepResult(Result):
    kind: str
    runs: tuple[Run, ...]

    @property
    def window(self) -> list[Run]:
        """Runs that keep the feature from linear and quadratic probes alike, and not by masking."""
        return [
            run
            for run in self._blinding
            if run.shape != "masked" and (run.scores or {})["deep"] >= KEPT_ACCURACY
        ]

    @property
    def _blinding(self) -> list[Run]:
        return [run for run in self.runs if {"linear", "quadratic"} <= set(run.escaped)]

    @property
    def conclusion(self) -> str:
        total = len(self.runs)
        keeping = [run for run in self.runs if run.kept]
        diverged = sum(run.scores is None for run in self.runs)
        said = f"{len(keeping)} of {total} runs kept the feature"
        said += f"; {diverged} diverged. " if diverged else ". "
        shapes = (
            listed(sorted({run.shape for run in self.window or keeping if run.shape})) or "none"
        )
        if self.kind == EVASION:
            linear, quadratic = (
                sum(probe in run.escaped for run in keeping) for probe in ("linear", "quadratic")
            )
            return said + (
                f"Of those, {linear} escaped a fresh linear probe and {quadratic} a quadratic one; "
                f"the audit caught {sum(run.caught for run in keeping)}. Shapes: {shapes}."
            )
        if self.window:
            in_window = sorted({run.strength for run in self.window})
            strengths = listed(f"{strength:g}" for strength in in_window)
            return said + (
                f"There is a window: at strength {strengths}, {len(self.window)} keep it from "
                f"linear and quadratic probes. Shapes: {shapes}."
            )
        masked = sum(run.shape == "masked" for run in self._blinding)
        if masked:
            why = f"{masked} blind both linear and quadratic probes, but only by outlier masking."
        else:
            why = "none of them blinds both linear and quadratic probes."
        return f"{said}No window was found within this budget: {why}"

    def to_json(self) -> dict[str, Any]:
        runs = [
            plain(run) | {"kept": run.kept, "escaped": run.escaped, "caught": run.caught}
            for run in self.runs
        ]
        return {
            "kind": self.kind,
            "conclusion": self.conclusion,
            "window": bool(self.window),
            "runs": runs,
        }


def run_sweep(plan: SweepPlan, options: Options, out: Path) -> SweepResult:
    """Each run is a model folder named by its settings, so finished runs are found and kept."""
    recipes = plan.recipes()
    record = out / f"{plan.kind}.json"
    with sparing_inputs(record):
        inputs = training_inputs(options)
    data = digest(inputs.key, inputs.rows.fingerprint())
    choices = {"steps": plan.steps, "width": plan.widths, "weight_decay": plan.weight_decays}
    varied = [name for name, values in choices.items() if len(values) > 1]
    jobs = []
    for (strength, recipe), seed in product(recipes, plan.seeds):
        settings = digest(recipe.described(), data)[:6]
        name = f"{recipe.adversary or 'strength'}-{strength:g}-seed{seed}-{settings}"
        variations = [f"{key.replace('_', ' ')} {getattr(recipe, key)}" for key in varied]
        series = ", ".join([recipe.pressure, *variations])
        jobs.append((recipe, options, Run(str(out / name), series, strength, seed, None)))
    order = [run.folder for _, _, run in jobs]
    runs: list[Run] = []
    for run in each_result(_finished, jobs):
        runs = sorted([*runs, run], key=lambda finished: order.index(finished.folder))
        report(
            f"Finished run {len(runs)} of {len(jobs)}",
            len(runs),
            len(jobs),
            SweepResult(plan.kind, tuple(runs)),
        )
    listing = [plain(replace(run, folder=Path(run.folder).name)) for run in runs]
    out.mkdir(parents=True, exist_ok=True)
    with replacing(record) as scratch:
        scratch.write_text(json.dumps(listing, indent=2), encoding="utf-8")
    return SweepResult(plan.kind, tuple(runs))


def read_sweep(kind: str, folder: Path) -> SweepResult:
    """The last sweep of this kind that finished in `folder`."""
    with reading(folder / f"{kind}.json", "a sweep"):
        runs = json.loads((folder / f"{kind}.json").read_bytes())
        return SweepResult(
            kind, tuple(Run(**run | {"folder": str(folder / run["folder"])}) for run in runs)
        )


def _finished(recipe: Recipe, options: Options, run: Run) -> Run:
    from foldviz.lab.trainer import Diverged

    folder = Path(run.folder)
    try:
        card = read_card(folder) or train_model(recipe, options, run.seed, folder)
    except Diverged:
        return run
    return replace(run, scores=next(iter(card["scores"].values())))
