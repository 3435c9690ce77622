"""`make bench [ONLY="audit slider"]`: each wait, beside its baseline, with cold caches."""

import os
import subprocess
import sys
import tempfile
from contextlib import nullcontext
from importlib import import_module

BENCHMARKS = {
    "audit": "probes",
    "heads": "probes",
    "busy": "probes",
    "bootstrap": "probes",
    "scale": "probes",
    "geometry": "geometry",
    "launch": "window",
    "slider": "window",
    "turning": "window",
    "stalls": "window",
    "notebook": "notebook",
    "patch": "models",
    "steer": "models",
    "encoding": "models",
    "tokens": "tokens",
    "wide": "wide",
    "gpu": "wide",
    "interfaces": "interfaces",
    "readers": "readers",
}

if sys.argv[1:2] == ["--one"]:
    for row in getattr(import_module(f"benchmarks.{BENCHMARKS[sys.argv[2]]}"), sys.argv[2])():
        print(row, flush=True)
else:
    from pyvirtualdisplay import Display

    print(
        "| Wait | foldviz | Baseline | Ratio | Target | |\n| --- | --- | --- | --- | --- | --- |",
        flush=True,
    )
    names = sys.argv[1:] or BENCHMARKS
    needs_display = any(BENCHMARKS[name] in ("window", "interfaces", "readers") for name in names)
    with Display(size=(1280, 800)) if needs_display else nullcontext():
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                private = os.environ | {"FOLDVIZ_CACHE": folder, "FOLDVIZ_CONFIG": folder}
                subprocess.run(
                    [sys.executable, "-m", "benchmarks", "--one", name], env=private, check=True
                )
