"""Tiny random transformers, with a tokenizer of their own, so that nothing is downloaded."""

import pandas as pd
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

import foldviz

TEXTS = [
    "rain",
    "the train left on monday",
    "the ship left on friday",
    "we all thought the long play was dull and the seats were hard",
    "monday was dull",
]
SIZE = dict(
    vocab_size=384,
    hidden_size=32,
    intermediate_size=48,
    num_hidden_layers=3,
    num_attention_heads=4,
    max_position_embeddings=64,
    pad_token_id=0,
    bos_token_id=1,
    eos_token_id=2,
)


def tokenizer(framed=False, **options):
    """`framed` puts a start and an end token around each text, as BERT's does."""
    words = Tokenizer(models.BPE())
    words.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    words.decoder = decoders.ByteLevel()
    # Each word of the texts becomes one token.
    trainer = trainers.BpeTrainer(
        special_tokens=["<pad>", "<s>", "</s>", "<unk>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    words.train_from_iterator(TEXTS, trainer)
    if framed:
        words.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", special_tokens=[("<s>", 1), ("</s>", 2)]
        )
    special = dict(pad_token="<pad>", bos_token="<s>", eos_token="</s>", unk_token="<unk>")
    return transformers.PreTrainedTokenizerFast(tokenizer_object=words, **special, **options)


def shaken(model):
    """Newly made weights are so small that every block nearly copies its input."""
    generator = torch.Generator().manual_seed(1)
    with torch.no_grad():
        for weights in model.parameters():
            weights.add_(0.15 * torch.randn(weights.shape, generator=generator))
    return model.eval()


def make(name, **settings):
    torch.manual_seed(0)
    model_class = getattr(transformers, name)
    return shaken(model_class(model_class.config_class(**SIZE | settings)))


def save(model, folder, words=None):
    model.save_pretrained(folder)
    (words or tokenizer()).save_pretrained(folder)
    return folder


def study_of(folder, texts=TEXTS, **options):
    table = folder.parent / f"{folder.name}.csv"
    pd.DataFrame({"text": texts}).to_csv(table, index=False)
    return foldviz.open(folder, data=table, **options)


def run(model, text, words=None):
    ids = (words or tokenizer())(text, return_tensors="pt").input_ids
    with torch.no_grad():
        return model(ids, output_hidden_states=True, return_dict=True)
