"""Real activations to calibrate on. They are captured once, and kept in the cache folder."""

from functools import cache, wraps
from pydoc_data.topics import topics

import numpy as np

import foldviz
from foldviz.core.locations import cache_folder
from foldviz.models.encoder import DEFAULT_ENCODER

GPT2 = "openai-community/gpt2"
WORDS = 1000
TEMPLATES = (
    "I like the word {}",
    "She wrote about {}",
    "Nobody had mentioned {}",
    "Our topic today is {}",
    "They asked him to define {}",
)


def captured_once(capture):
    @cache
    @wraps(capture)
    def load():
        path = cache_folder() / "calibration" / f"{capture.__name__}.npy"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, capture())
        return np.load(path)

    return load


def _gpt2_states(ids):
    """After block 6, without the first token."""
    import torch
    from transformers import AutoModel

    model = AutoModel.from_pretrained(GPT2, n_layer=8)
    with torch.no_grad():
        batches = (model(part, output_hidden_states=True) for part in torch.tensor(ids).split(50))
        return torch.cat([batch.hidden_states[7][:, 1:] for batch in batches]).numpy()


def _tokenizer():
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(GPT2)


def _texts_by_template():
    vocabulary = map(_tokenizer().decode, range(2000, 20_000))
    words = [one[1:] for one in vocabulary if one[0] == " " and one[4:].isalpha() and one.islower()]
    chosen = np.random.default_rng(0).choice(words, WORDS, replace=False)
    return [[template.format(word) for word in chosen] for template in TEMPLATES]


@captured_once
def minilm_words():
    """Row i is word i % WORDS."""
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(DEFAULT_ENCODER).encode(np.ravel(_texts_by_template()).tolist())


@captured_once
def gpt2_words():
    """Likewise, at the word's own token."""
    batches = (_tokenizer()(texts).input_ids for texts in _texts_by_template())
    return np.concatenate([_gpt2_states(ids)[:, -1] for ids in batches])


@captured_once
def gpt2_tokens():
    """Running text, from Python's own manual: common tokens repeat, and the tails are heavy."""
    text = " ".join(" ".join(topics[name].split()) for name in sorted(topics))
    ids = _tokenizer()(text, verbose=False).input_ids
    starts = np.linspace(0, len(ids) - 25, 250).astype(int)
    return _gpt2_states([ids[start : start + 25] for start in starts]).reshape(-1, 768)


@cache
def minilm_sentences():
    """The bundled corpus, whose sentences come from templates."""
    return np.asarray(foldviz.open("fold").activations("input"), np.float32)


@cache
def head_layer():
    """A narrow layer of ReLU units on those."""
    return np.asarray(foldviz.open("plain").activations("hidden0"), np.float32)


BACKGROUNDS = (minilm_words, gpt2_words, gpt2_tokens, minilm_sentences, head_layer)
