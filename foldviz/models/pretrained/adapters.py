"""A PEFT adapter, such as a LoRA, applied to its base model with every weight accounted for."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import peft
import transformers

from foldviz.core.errors import InputError
from foldviz.models.pretrained.checkpoint import USE_A_MODULE
from foldviz.models.pretrained.hub import settings
from foldviz.models.pretrained.loading import WRAPPERS, Weights, built_in, listed, load_weights

_PREFIX = "base_model.model."
_TASKS = {
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "CAUSAL_LM": "AutoModelForCausalLM",
}


def load_adapted(title: str, loader: Any, base: Path, folder: Path, **options: Any) -> Weights:
    """`loader` is the base model's class; the adapter's task may call for another head."""
    config = peft.PeftConfig.from_pretrained(str(folder))
    if config.is_prompt_learning or getattr(config, "alora_invocation_tokens", None):
        raise InputError(
            f"{title} adapts the model through its prompt, not its weights. {USE_A_MODULE}"
        )
    saved = {
        _unwrapped(name): tensor
        for name, tensor in peft.load_peft_weights(str(folder), device="cpu").items()
    }
    if "config" not in options:
        loader = _trained_class(config, loader, base, saved)
        options |= _labels(folder, saved)
    weights = load_weights(loader, base, **options)
    model = weights.model
    # The adapter's names tell whether it was trained on the model with its head, or without.
    inner = f"{model.base_model_prefix}."
    with_head = any(name.startswith(inner) for name in saved)
    if with_head and model.base_model is model:
        saved = {name.removeprefix(inner): tensor for name, tensor in saved.items()}
    target = model if with_head or _fits(model, saved) else model.base_model
    if target is model.base_model:
        config.task_type = None
    _grow_vocabulary(model, saved)
    config.base_model_name_or_path = None  # or PEFT warns that the folder is not the hub's name
    adapted = peft.get_peft_model(target, config)  # it changes `target` in place
    result = peft.set_peft_model_state_dict(
        adapted, {_PREFIX + name: tensor for name, tensor in saved.items()}
    )
    lacking = [name for name in result.missing_keys if "default" in name.split(".")]
    unplaced = [name for name in result.unexpected_keys if "pooler." not in name]
    if lacking or unplaced:
        problem = "has no place in it for" if unplaced else "lacks"
        names = (name.removeprefix(_PREFIX) for name in unplaced or lacking)
        raise InputError(
            f"The adapter {title} does not fit its model: it {problem} {listed(names)}."
        )
    path = "" if target is model else inner
    return replace(weights, missing=weights.missing - {path + name for name in saved})


def _unwrapped(name: str) -> str:
    for _ in range(2):  # a wrapper may lie outside PEFT's own, or inside it
        name = re.sub("|".join(WRAPPERS), "", name).removeprefix(_PREFIX)
    return name


def _fits(model: Any, saved: dict[str, Any]) -> bool:
    return {name.split(".")[0] for name in saved} <= dict(model.named_children()).keys()


def _trained_class(config: Any, loader: Any, base: Path, saved: dict[str, Any]) -> Any:
    if task := _TASKS.get(getattr(config.task_type, "value", config.task_type)):
        return getattr(transformers, task)
    named = built_in((config.auto_mapping or {}).get("base_model_class", ""))
    has_head = named and any(name.startswith(f"{named.base_model_prefix}.") for name in saved)
    return named if has_head else loader


def _labels(folder: Path, saved: dict[str, Any]) -> dict[str, Any]:
    """An adapter's config does not say how many classes it has; the head that it saved does."""
    heads = [
        name for name in saved if re.fullmatch(r"(classifier|score)(\.out_proj)?\.weight", name)
    ]
    if not heads:
        return {}
    count = len(saved[heads[0]])
    names = settings(folder, "config.json").get("id2label", {})
    if len(names) == count:
        return {"id2label": {int(at): name for at, name in names.items()}}
    return {"num_labels": count}


def _grow_vocabulary(model: Any, saved: dict[str, Any]) -> None:
    """An adapter that added tokens saves the whole table of embeddings."""
    table = model.get_input_embeddings()
    path = next(name for name, module in model.named_modules() if module is table)
    table_name = re.compile(rf"(^|\.){path.rpartition('.')[2]}\.((\w+\.)?base_layer\.)?weight$")
    for name, tensor in saved.items():
        if table_name.search(name) and len(tensor) != table.num_embeddings:
            model.resize_token_embeddings(len(tensor), mean_resizing=False)
            return
