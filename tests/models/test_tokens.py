"""Which tokens a transformer is given, and which of them stand for a text."""

import string
from datetime import date

import numpy as np
import pytest
import transformers

import foldviz
from foldviz import InputError
from foldviz.models.pretrained import opening
from foldviz.questions.axes import typed
from tests import tiny


def llama(folder, template=None):
    return tiny.save(tiny.make("LlamaForCausalLM"), folder, tiny.tokenizer(chat_template=template))


def last_block(folder, text, **options):
    return np.array(tiny.study_of(folder, [text], **options).activations("block2"))


@pytest.mark.parametrize("pooling", ["mean", "marked"])
def test_the_first_token_of_gpt2_does_not_rule(tmp_path, pooling):
    days = ["Monday", "Friday", "Sunday", "March", "June", "Summer"]
    texts = [
        f"[[{day}]]{' is here' * n}" if n else f"On [[{day}]]" for day in days for n in range(5)
    ]
    (tmp_path / "days.csv").write_text("\n".join(["text", *texts]))
    study = foldviz.open("hf:openai-community/gpt2", data=tmp_path / "days.csv", pooling=pooling)
    lengths = np.linalg.norm(study.activations("block5"), axis=1)
    assert lengths.max() < 2 * np.median(lengths) < 400  # the first token's state is about 3,000


def test_a_marked_word_is_read_where_it_stands(tmp_path):
    model = llama(tmp_path / "model")
    marked = last_block(model, "the train left on [[monday]] was dull", pooling="marked")
    assert marked == pytest.approx(last_block(model, "the train left on monday"), abs=1e-4)
    with pytest.raises(InputError, match="no marked word"):
        last_block(model, "no mark", pooling="marked")


def test_a_long_chat_text_is_cut_and_its_template_is_not(tmp_path):
    model = llama(tmp_path / "model", "{{ messages[0].content }} on friday")
    chat = tiny.study_of(model, ["the" + " train" * 100], chat=True)
    assert "1 text was longer than 64 tokens, and cut." in chat.notes
    expected = last_block(model, "the" + " train" * 61 + " on friday")
    assert chat.activations("block2") == pytest.approx(expected, abs=1e-4)


def test_a_dated_template_keeps_the_day_of_its_capture(tmp_path, monkeypatch):
    model = llama(tmp_path / "model", "{{ strftime_now('%d %b') }} {{ messages[0].content }}")

    def on(day):
        monkeypatch.setattr(opening, "date", type("date", (), {"today": lambda: day}))
        return tiny.study_of(model, ["rain"], chat=True)

    first = on(date(2020, 3, 1))
    second = on(date(2020, 3, 2))
    assert first.activations("block2") == pytest.approx(last_block(model, "01 Mar rain"), abs=1e-4)
    assert not np.allclose(first.activations("block2"), second.activations("block2"))
    assert typed(first, "rain").outputs() == pytest.approx(first.network.outputs(), abs=1e-4)


def test_roberta_cuts_a_long_text_where_its_positions_end(tmp_path):
    model = tiny.save(tiny.make("RobertaModel", pad_token_id=1), tmp_path / "model")
    notes = tiny.study_of(model, ["the" + " train" * 100]).notes
    assert "1 text was longer than 62 tokens, and cut." in notes


def test_pins_with_a_sentencepiece_tokenizer(tmp_path):
    pieces = ["<unk>", "<s>", "</s>", "<0x0A>", "▁", *string.ascii_letters, *"37", "on", "▁on"]
    vocabulary = {piece: at for at, piece in enumerate(pieces)}
    words = transformers.LlamaTokenizer(vocab=vocabulary, merges=[("o", "n"), ("▁", "on")])
    model = tiny.save(tiny.make("LlamaForCausalLM"), tmp_path / "model", words)
    network = tiny.study_of(model, pin=["3", "on", " on", "\\n"]).network
    assert [pieces[token] for token in network.tokens[:4]] == ["3", "on", "▁on", "<0x0A>"]
    assert network.description.outputs[:3] == ("3", "on", " on")
    with pytest.raises(InputError, match="not one token"):
        tiny.study_of(model, pin=["37"])


def test_only_a_language_model_takes_pins(tmp_path):
    with pytest.raises(InputError, match="--pin does not apply"):
        tiny.study_of(tiny.save(tiny.make("BertModel"), tmp_path / "model"), pin=["a"])
