"""`make calibrate [ONLY="audits uses"]`. It exits with 1 if a target is missed."""

import sys
from collections import Counter
from importlib import import_module

import numpy as np
from joblib import Parallel, delayed

from benchmarks.calibration import intervals
from benchmarks.calibration.audits import NOTHING
from benchmarks.calibration.backgrounds import BACKGROUNDS
from benchmarks.calibration.geometry import NO_ORDER, NOISE

FIRST_SEED = 9000
missed = []


def target(name, share, least=0.0, most=1.0):
    is_met = least <= share <= most
    bounds = " and ".join(
        [f"at least {least:.0%}"] * (least > 0) + [f"at most {most:.0%}"] * (most < 1)
    )
    print(f"- {name}: {share:.1%} (target: {bounds}){'' if is_met else ' MISSED'}", flush=True)
    missed.extend([name] * (not is_met))


def _one(section, name, seed):
    return import_module(f"benchmarks.calibration.{section}").CASES[name][0](seed)


def confusion(section):
    """Prints a row for each case, and returns every (truth, answer)."""
    print(f"\n| {section.capitalize()} | Right answer | What foldviz said |\n| --- | --- | --- |")
    results = []
    with Parallel(-1) as parallel:
        for name, (_, count) in import_module(f"benchmarks.calibration.{section}").CASES.items():
            found = parallel(delayed(_one)(section, name, FIRST_SEED + at) for at in range(count))
            for truth in dict(found):
                said = Counter(answer for own, answer in found if own == truth).most_common()
                print(
                    f"| {name} | {truth} | {', '.join(f'{one} {n}' for one, n in said)} |",
                    flush=True,
                )
            results += found
    print()
    return results


def audits():
    results = confusion("audits")
    target(
        "Audits with nothing hidden that call a cell hidden",
        np.mean([said != NOTHING for truth, said in results if truth == NOTHING]),
        most=0.02,
    )
    names = ("fold", "xor", "shell", "ring", "link", "clusters", "masked")
    target(
        "Shapes that are named",
        np.mean([said == truth for truth, said in results if truth in names]),
        least=0.95,
    )
    named = [(truth, said) for truth, said in results if said.removeprefix("other ") in names]
    target("Names that are wrong", np.mean([said != truth for truth, said in named]), most=0.01)


def uses():
    results = confusion("uses")
    for kind, bounds in (("unused", dict(most=0.02)), ("used", dict(least=0.9))):
        share = np.mean([said == "used" for truth, said in results if truth == kind])
        target(f"{kind.capitalize()} features that are called used", share, **bounds)
    for kind, verdicts, bounds in (
        ("unread", ("used", "partly used"), dict(most=0.02)),
        ("read", ("used",), dict(least=0.9)),
        ("a third read", ("partly used",), dict(least=0.9)),
    ):
        share = np.mean([said in verdicts for truth, said in results if truth == kind])
        target(f"Shapes that are {kind}, and are called {' or '.join(verdicts)}", share, **bounds)


def geometry():
    results = confusion("geometry")
    _kinds([(truth, said) for truth, said in results if truth != NOISE])
    tables = [said != NOISE for truth, said in results if truth == NOISE]
    target("Whole tables of noise that show any shape", np.mean(tables), most=0.02)


def unseen():
    _kinds(confusion("unseen"))


def _kinds(results):
    shaped = [(truth, said) for truth, said in results if truth != NO_ORDER]
    right = np.mean([said == truth for truth, said in shaped])
    target("True shapes that are named, not tied", right, least=0.9)
    named = [(truth, said) for truth, said in results if said not in (NO_ORDER, "not found")]
    wrong = np.mean([truth not in said.split(" or ") for truth, said in named])
    target("Names of variables that are wrong", wrong, most=0.01)
    ordered = np.mean([said != truth for truth, said in results if truth == NO_ORDER])
    target("Variables with no order that get one", ordered, most=0.02)


def coverage():
    found = dict(intervals.coverages(FIRST_SEED, 2000))
    for name in (min(found, key=found.get), max(found, key=found.get)):
        target(
            f"Coverage of 95% intervals, of {len(found)} designs at its extreme ({name})",
            found[name],
            0.92,
            0.98,
        )


def linking():
    results = confusion("linking")
    target(
        "Linking numbers that are wrong",
        np.mean([said not in (truth, "declined") for truth, said in results]),
        most=0.01,
    )


for background in BACKGROUNDS:
    background()
for check in (audits, uses, geometry, unseen, coverage, linking):
    if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
        check()
sys.exit(bool(missed))
