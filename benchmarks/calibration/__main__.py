"""`make calibrate [ONLY=...]`: how often foldviz is right, on seeds that nothing was tuned on."""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import foldviz
from benchmarks.timing import seconds
from foldviz.geometry.linking import measure_link
from tests.planting import planted, study_of, two_clouds

FIRST_SEED = 5000


def false_alarms():
    rng, reported, bundled = np.random.default_rng(FIRST_SEED), Counter(), foldviz.open("fold")
    for at in range(240):
        rows = int(rng.choice([100, 200, 500, 1000, 3000]))
        width = int(rng.choice([8, 32, 64, 256, 1024, 4096] if rows <= 1000 else [8, 32, 64]))
        if at % 3:
            layers = {
                "normal": rng.standard_normal((rows, width)),
                "sparse": rng.standard_t(3, (rows, width)).clip(min=0),
            }
            study = foldviz.from_arrays(
                layers,
                {
                    name: rng.random(rows) < share
                    for name, share in zip("abc", (0.5, 0.5, 0.25), strict=True)
                },
            )
        else:
            some = rng.permutation(len(bundled.rows))[:rows]
            labels = {
                feature.name: rng.permutation(feature.values[some])
                for feature in bundled.rows.features[:3]
            }
            study = foldviz.from_arrays(
                {layer: bundled.activations(layer)[some] for layer in bundled.layers[::2]}, labels
            )
        reported.update(
            {cell.verdict for cell in study.audit().cells} - {"not found", "too few rows"}
            or {"nothing"}
        )
    print("240 audits of noise and shuffled labels reported:", dict(reported))


def shapes():
    cases = [
        ("fold", 0, 64),
        ("xor", 0, 64),
        ("shell", 0, 64),
        *(("ring", turns, 64) for turns in (3, 4, 6)),
        *(("link", turns, 64) for turns in (1, 2, 3, 4)),
    ]
    cases += [
        ("vee", 0, 64),
        ("parity", 3, 64),
        ("spiral", 0, 64),
        ("stripes", 0, 64),
        ("fold", 0, 256),
        ("xor", 0, 256),
        ("shell", 0, 256),
        ("fold", 0, 768),
    ]
    cases += [
        (name, turns, width)
        for width in (96, 128, 192)
        for name, turns in (("ring", 4), ("link", 3))
    ]
    for name, turns, width in cases:
        found, slowest = Counter(), 0
        for seed in range(FIRST_SEED, FIRST_SEED + (10 if width == 64 else 5)):
            study = study_of(*planted(name, seed, width, turns=turns))
            taken, diagnosis = seconds(lambda study=study: study.diagnose("layer", "y"))
            found[str(diagnosis.shape or diagnosis.verdict)] += 1
            slowest = max(slowest, taken)
        print(
            f"{name} {turns or ''} in {width}: {dict(found)}, at most {slowest:.1f} s", flush=True
        )


def linking():
    for name in (0, 1, 2, 3, 4, "blobs", "arcs", "shells", "touching", "shuffled"):
        clouds = (
            two_clouds(
                name, FIRST_SEED + at, (400, 1500, 5000)[at % 3], (0, 0.05, 0.1, 0.2)[at % 4]
            )
            for at in range(24)
        )
        print(name, dict(Counter(measure_link(*cloud).number for cloud in clouds)), flush=True)


def zoo():
    from foldviz.lab.recipes import RECIPES
    from foldviz.lab.training import train_model
    from foldviz.options import Options

    with tempfile.TemporaryDirectory() as folder:
        for name in ("fold", "xor", "shell", "ring", "superposition", "link"):
            for seed in range(FIRST_SEED, FIRST_SEED + 5):
                out = Path(folder) / f"{name}{seed}"
                taken, card = seconds(
                    lambda name=name, seed=seed, out=out: train_model(
                        RECIPES[name], Options(""), seed, out
                    )
                )
                print(
                    name,
                    seed,
                    f"{taken:.0f} s, lowest accuracy {min(card['accuracy'].values()):.3f}",
                    card["scores"],
                    flush=True,
                )


for check in (false_alarms, shapes, linking, zoo):
    if check.__name__ in sys.argv[1:] or not sys.argv[1:]:
        check()
