"""Every `sh` and `python` block of the manual runs, in order, in an empty folder."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXPECTED = {
    "cycle": "Saturday → Sunday",
    "sst-2": "The model uses it here",
    "example:lines": "open curve",
    "example:shapes": "on a loop",
    "table positions": "helix",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_snippets(page, run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, {})
            capsys.readouterr()
        for line in block.splitlines() if language == "sh" else ():
            status, out, err = run(*shlex.split(line, comments=True)[1:])
            if "could not be downloaded" in err and "pythia" in line:  # not every mirror has it
                continue
            assert status == 0, f"{line}: {err}"
            assert all(said in out for word, said in EXPECTED.items() if word in line), out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_pictures_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
