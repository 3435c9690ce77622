import json
import os
import subprocess
import sys

import pytest

CELL = ("--layer", "hidden2", "--feature", "country")


def test_audit(run):
    status, found, _ = run("audit", "ring", "--json", "--fail-on", "hidden")
    (cell,) = (cell for cell in found["cells"] if cell["verdict"] != "linear")
    assert (status, len(found["cells"])) == (1, 48)
    assert cell["shape"] == {"name": "ring", "harmonic": 4, "linking_number": None}
    assert cell["linear_auc"] < 0.56 < 0.98 < cell["nonlinear_auc"]
    assert run("audit", "plain", "--fail-on", "hidden")[0] == 0


def test_evidence_opens_with_a_sentence(run):
    assert run("audit", "fold", *CELL)[1].startswith("country is hidden at hidden2: a fold.")
    assert run("audit", "fold", *CELL, "--json")[1]["use"]["verdict"] == "used"


def test_patch_and_link(run):
    found = run("patch", "fold", *CELL, "--json")[1]
    assert {-2, 0, 2} <= set(found["tau"]) and len(found["mean_logit"]) == len(
        found["positive_share"]
    ) == 8
    assert run("patch", "ring", *CELL, "--point=1,0", "--rows", "3", "--json")[1]["after"]
    numbers = [run("link", name, *CELL, "--json")[1] for name in ("link", "unlinked", "fold")]
    assert [(one["linking_number"], one["reason"] is None) for one in numbers] == [
        (3, True),
        (0, True),
        (None, False),
    ]


def test_rows_keep_their_numbers(run, fold, tmp_path):
    run("rows", "fold", "--search", "KENYA", "--held-out", "-o", tmp_path / "a.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert rows and all(
        fold.rows.texts[row["row"]] == row["text"] and "Kenya" in row["text"] for row in rows
    )
    assert run("rows", "fold", "--near", "17", "--json")[1]["row"][0] == 17


@pytest.mark.parametrize(
    "words",
    [
        "audit missing.pt",
        "audit fold --layer nowhere",
        "audit fold --feature nothing",
        "audit fold --device abacus",
        "audit fold --data missing.csv",
        "audit fold --group nothing",
        "audit fold --fail-on bad",
        "patch fold",
        "patch fold --layer hidden2 --feature country --kind angle",
        "figure fold -o a.bmp",
        "figure fold --kind no -o a.png",
        "figure fold --kind grid -o a.gif",
        "figure fold --view [ -o a.png",
        "figure fold --axes units:a -o a.png",
        "figure fold --colour nothing -o a.png",
        "figure fold -o no/such/a.png",
        "save fold -o a.txt",
        "train knot -o a",
        "train fold --harmonic 3 -o a",
        "rows fold --search ( --regex",
        "rows fold --near 99999",
        "missing.pt",
    ],
)
def test_bad_input_exits_2_with_one_message(run, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, out, err = run(*words.split())
    assert (status, out, err.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])


def test_help_and_import_load_nothing_heavy():
    script = (
        "import sys, foldviz.ui.cli.main as m\ntry: m.main(['figure', '--help'])\nfinally: "
        "print({'torch', 'vtkmodules', 'PySide6', 'matplotlib'} & set(sys.modules))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "harmonics" in out and out.endswith("set()\n")


@pytest.mark.skipif(sys.platform != "linux", reason="X11")
@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"DISPLAY": ""}, "no display"),
        ({"DISPLAY": ":4321"}, "cannot be reached"),
        ({"QT_XCB_GL_INTEGRATION": "none"}, "no OpenGL"),
    ],
)
def test_a_window_that_cannot_start_says_why(changes, said):
    done = subprocess.run(
        [sys.executable, "-m", "foldviz"],
        env=os.environ | {"WAYLAND_DISPLAY": ""} | changes,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 2 and said in done.stderr and "Traceback" not in done.stderr
