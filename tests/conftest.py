import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

import foldviz
from foldviz.ui.cli.main import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    for name in ("FOLDVIZ_CACHE", "FOLDVIZ_CONFIG"):
        os.environ[name] = str(tmp_path_factory.mktemp("foldviz"))


@pytest.fixture(scope="session")
def fold(private_folders):
    return foldviz.open("fold")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "puzzle").is_dir():
        pytest.skip("needs the puzzle and its trained heads beside the checkout")
    return SHARED


@pytest.fixture
def run(capsys):
    """Runs the command line in this process, and returns its status, output and errors."""

    def command(*words):
        status = main([str(word) for word in words])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in words and out else out, err

    return command
