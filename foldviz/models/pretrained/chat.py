"""A text inside a model's chat template."""

import json
import re
from datetime import datetime
from typing import Any

from foldviz.models.pretrained.observation import Observation

_ASKS_THE_DATE = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_PLACEHOLDER = "\ue000"  # a private character, which no template holds


def dated_template(tokenizer: Any, how: Observation) -> dict[str, Any]:
    """The chat template with the day of capture written in, since it would ask for today's."""
    if not how.date:
        return {}
    day = datetime.fromisoformat(how.date)
    template = _ASKS_THE_DATE.sub(
        lambda call: json.dumps(day.strftime(call[2])), tokenizer.get_chat_template()
    )
    return {"chat_template": template}


def as_chat(tokenizer: Any, text: str, how: Observation) -> str:
    message = [{"role": "user", "content": text}]
    return tokenizer.apply_chat_template(
        message, tokenize=False, add_generation_prompt=True, **dated_template(tokenizer, how)
    )


def frame_lengths(tokenizer: Any, how: Observation) -> tuple[int, int]:
    """How many characters the template puts before a text, and after it. Searching a prompt for
    its text would not do: a short one, such as "ant", also occurs in "assistant"."""
    before, _, after = as_chat(tokenizer, _PLACEHOLDER, how).partition(_PLACEHOLDER)
    return len(before), len(after)
