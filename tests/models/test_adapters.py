import json

import numpy as np
import peft
import pytest
import torch
import transformers

from foldviz import InputError
from foldviz.models.pretrained.checkpoint import find_checkpoint
from foldviz.models.pretrained.hub import locate
from tests import tiny


def adapted(model, folder, **settings):
    tuned = peft.get_peft_model(model, peft.LoraConfig(r=4, **settings))
    torch.manual_seed(2)
    for name, weights in tuned.named_parameters():
        if "lora_B" in name or "modules_to_save" in name:
            torch.nn.init.normal_(weights, std=0.3)
    tuned.save_pretrained(folder)
    return tuned.eval()


def mean_states(model, first=0, words=None):
    return np.stack(
        [
            tiny.run(model, text, words).hidden_states[2][0, first:].mean(0)
            for text in tiny.TEXTS[1:]
        ]
    )


@pytest.mark.parametrize("base_class", ["BertForMaskedLM", "BertModel"])
@pytest.mark.parametrize(
    ("auto", "task", "labels"),
    [
        ("AutoModel", None, 2),
        ("AutoModel", "FEATURE_EXTRACTION", 2),
        ("AutoModelForMaskedLM", None, 2),
        ("AutoModelForTokenClassification", "TOKEN_CLS", 5),
        ("AutoModelForQuestionAnswering", "QUESTION_ANS", 2),
        ("AutoModelForSequenceClassification", "SEQ_CLS", 3),
    ],
)
def test_an_adapter_for_any_task_gives_the_adapted_model(tmp_path, base_class, auto, task, labels):
    base = tiny.save(tiny.make(base_class), tmp_path / "base")
    model = getattr(transformers, auto).from_pretrained(base, num_labels=labels)
    tuned = adapted(model, tmp_path / "lora", task_type=task, target_modules=["query", "value"])
    study = tiny.study_of(tmp_path / "lora", pooling="mean")
    assert study.activations("block1")[1:] == pytest.approx(mean_states(tuned), abs=2e-4)
    assert not np.allclose(study.activations("block1"), tiny.study_of(base).activations("block1"))
    if task == "SEQ_CLS" and base_class == "BertModel":
        logits = np.stack([tiny.run(tuned, text).logits[0] for text in tiny.TEXTS])
        assert study.network.outputs() == pytest.approx(logits, abs=2e-4)
    elif task == "SEQ_CLS":  # its pooler was random in training, and was never saved
        assert any("pooler" in note for note in study.notes)


@pytest.mark.parametrize(
    ("auto", "task"), [("AutoModel", "FEATURE_EXTRACTION"), ("AutoModelForCausalLM", "CAUSAL_LM")]
)
def test_an_adapter_on_a_language_model(tmp_path, auto, task):
    base = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "base")
    model = getattr(transformers, auto).from_pretrained(base)
    tuned = adapted(model, tmp_path / "lora", task_type=task, target_modules=["v_proj"])
    study = tiny.study_of(base, adapter=tmp_path / "lora", pooling="mean")
    assert study.activations("block1")[1:] == pytest.approx(mean_states(tuned, 1), abs=2e-4)


def test_an_adapter_brings_its_own_tokens_and_chat_template(tmp_path):
    base = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "base")
    words = tiny.tokenizer(chat_template="<user>{{ messages[0].content }}")
    words.add_tokens([*(f"<spare{at}>" for at in range(100)), "<user>"])
    model = transformers.AutoModelForCausalLM.from_pretrained(base)
    model.resize_token_embeddings(len(words))
    tuned = adapted(model, tmp_path / "lora", task_type="CAUSAL_LM", target_modules=["v_proj"])
    words.save_pretrained(tmp_path / "lora")
    network = tiny.study_of(tmp_path / "lora", chat=True).network
    logits = tiny.run(tuned, f"<user>{tiny.TEXTS[1]}", words).logits[0, -1, network.tokens]
    assert network.outputs()[1] == pytest.approx(logits.numpy(), abs=2e-4)


def test_an_adapter_for_another_model_is_refused(tmp_path):
    deep = tiny.make("LlamaForCausalLM", num_hidden_layers=4)
    adapted(deep, tmp_path / "lora", task_type="CAUSAL_LM", target_modules=["v_proj"])
    base = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "base")
    with pytest.raises(InputError, match="does not fit.*layers.3"):
        tiny.study_of(base, adapter=tmp_path / "lora")


@pytest.mark.parametrize("is_named", [False, True])
def test_an_adapter_gets_the_revision_of_its_base(tmp_path, is_named):
    base = "distilbert/distilgpt2"
    commit = locate(base).name
    described = {"base_model_name_or_path": base, "revision": commit}
    (tmp_path / "adapter_config.json").write_text(json.dumps(described))
    named = (base, str(tmp_path)) if is_named else (str(tmp_path),)
    assert find_checkpoint(*named).name == f"{base}@{commit}"
