"""The generator of the bundled corpus: short texts with eight independent binary features."""

import itertools
import json
import random
import re
from typing import Any

from foldviz.core.locations import CORPUS

FEATURES = ("number", "question", "color", "food", "sentiment", "country", "person", "body_part")
# Rows for each of the 256 label patterns, so every part is exactly balanced and independent.
ROWS_PER_PATTERN = {"train": 30, "validation": 6, "test": 6}


def generate_corpus(seed: int = 0) -> dict[str, list[dict[str, Any]]]:
    """Rows of `text`, `labels` and `template_id` for each part. No text appears twice."""
    words = json.loads((CORPUS / "words.json").read_text(encoding="utf-8"))
    templates = json.loads((CORPUS / "templates.json").read_text(encoding="utf-8"))
    rng = random.Random(seed)
    parts: dict[str, list[dict[str, Any]]] = {part: [] for part in ROWS_PER_PATTERN}
    seen: set[str] = set()
    for labels in itertools.product((0, 1), repeat=len(FEATURES)):
        present = dict(zip(FEATURES, labels, strict=True))
        # Dealing templates from a shuffled deck keeps them independent of the labels.
        deck = itertools.cycle(rng.sample(range(len(templates)), len(templates)))
        for part, count in ROWS_PER_PATTERN.items():
            for template_id in itertools.islice(deck, count):
                text = ""
                while not text or text in seen:
                    slots = {
                        name: rng.choice(lists["present" if present[name] else "absent"])
                        for name, lists in words.items()
                    }
                    text = _sentence(templates[template_id], slots, bool(present["question"]))
                seen.add(text)
                parts[part].append({"text": text, "labels": labels, "template_id": template_id})
    for rows in parts.values():
        rng.shuffle(rows)
    return parts


def _sentence(template: dict[str, Any], slots: dict[str, str], question: bool) -> str:
    base, past = template["verb"]
    clause = f"did {{person}} {base}" if question else f"{{person}} {past}"
    rest = re.sub(r"(\w+)/(\w+)", r"\1" if question else r"\2", template["rest"])
    opening = f"{template['opening']}, " if template["opening"] else ""
    text = f"{opening}{clause} {rest}{'?' if question else '.'}".format(a="{a}", **slots)
    text = re.sub(r"\{a\}(?= [aeiou])", "an", text).replace("{a}", "a")
    return text[0].upper() + text[1:]
