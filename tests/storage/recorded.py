"""Comparing a saved study with what the release that saved it said of it."""

import pytest

from foldviz.core.values import plain

DERIVED = ("low", "high", "note", "pulled_apart")


def agree(found, expected):
    """On every key that was recorded, but for what is derived afresh from the saved scores."""
    if isinstance(expected, bool) and isinstance(found, dict):  # 0.2.0's `power` had no counts
        return found["found"] == expected
    if isinstance(expected, dict):
        return all(agree(found[key], part) for key, part in expected.items() if key not in DERIVED)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(agree, found, expected, strict=True))
    return found == (pytest.approx(expected, abs=1e-4) if isinstance(expected, float) else expected)


def check_results(study, expected):
    assert agree(study.audit().to_json()["cells"], expected["audit"])
    for method, arguments, result in expected["calls"]:
        assert agree(plain(getattr(study, method)(*arguments)), result), method
