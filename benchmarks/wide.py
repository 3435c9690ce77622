"""A layer of a 7B model's width, and a model of that shape. No display or download is needed."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.fft import dct

import foldviz
from benchmarks.timing import Row, seconds
from foldviz.core.devices import torch_device


def wide_layer(rows=40_000, width=4096, folded=2000, seed=0):
    """Its directions narrow by a power law, and are mixed across the units. It holds three plain
    features, and a fold in the `folded`-th widest direction."""
    rng = np.random.default_rng(seed)
    z, labels = rng.standard_normal((rows, width), np.float32), rng.integers(2, size=(4, rows))
    z[:, [3, 30, 300]] = 0.5 * z[:, [3, 30, 300]] + 1.7 * (labels[:3].T - 0.5)
    z[:, folded] = 0.25 * z[:, folded] + 1.37 * labels[3] * rng.choice([-1, 1], rows)
    z *= np.arange(1, width + 1, dtype=np.float32) ** -0.5
    layer = dct(z[:, rng.permutation(width)], norm="ortho", overwrite_x=True)
    return layer, dict(zip(("a", "b", "c", "folded"), labels, strict=True))


def _audit(layer, labels, device):
    study = foldviz.from_arrays(layer, labels, device=device)
    taken, audit = seconds(study.audit)
    return taken, audit.cell("layer", "folded")


def wide():
    taken, cell = _audit(*wide_layer(), "cpu")
    name = "One layer of 40,000 × 4,096, on the CPU"
    yield f"| {name} | {taken:.3g} s | | | | {cell.verdict}, {cell.shape} |"


def gpu():
    """`FOLDVIZ_REHEARSE=1` runs it small on a CPU, to show that it works."""
    is_rehearsal = bool(os.environ.get("FOLDVIZ_REHEARSE"))
    if torch_device("auto") != "cuda" and not is_rehearsal:
        print("The gpu rows need an NVIDIA GPU.", file=sys.stderr)
        return
    if is_rehearsal:
        yield "| A rehearsal on small stand-ins: the figures below mean nothing | | | | | |"
    device = "cpu" if is_rehearsal else "cuda"
    _audit(*wide_layer(3000, 320, 60), device)  # the first call loads the kernels
    taken, cell = _audit(*(wide_layer(3000, 320, 60) if is_rehearsal else wide_layer()), device)
    yield Row(
        "One layer of 40,000 × 4,096, against 2 s",
        taken,
        2,
        1,
        remark=f"{cell.verdict}, {cell.shape}",
    )
    with tempfile.TemporaryDirectory() as folder:
        yield from _llama(Path(folder), device, is_rehearsal)


def _llama(folder, device, is_small):
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    from foldviz.intervene.answers import whole_logits
    from foldviz.intervene.point import PatchPoint
    from foldviz.models.pretrained.in_memory import load

    words = Tokenizer(models.WordLevel({f"w{at}": at for at in range(32_000)}, "w0"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder / "model")
    small = dict(hidden_size=64, intermediate_size=96, num_hidden_layers=4, num_attention_heads=4)
    config = transformers.LlamaConfig(**small if is_small else {})  # its defaults are those of 7B
    with torch.device(device):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder / "model")
    del model
    ids = np.random.default_rng(0).integers(32_000, size=(128 if is_small else 2048, 128))
    texts = [" ".join(f"w{one}" for one in row) for row in ids]

    def opened(some):
        pd.DataFrame({"text": some}).to_csv(folder / "rows.csv", index=False)
        return foldviz.open(
            folder / "model", data=folder / "rows.csv", device=device, dtype="bfloat16"
        )

    core = load(opened(texts[:2]).network.checkpoint).model.model

    def forward():
        with torch.no_grad():
            batches = torch.tensor(ids, device=device).split(64)
            return [core(one, use_cache=False).last_hidden_state[:, -1].cpu() for one in batches]

    plain, _ = seconds(forward)
    taken, study = seconds(lambda: opened(texts))
    yield Row("Capturing 33 layers of a 7B Llama, against its forward pass", taken, plain, 1 / 1.1)
    point = PatchPoint(
        study.network.on_texts([texts[0][:100]]), study.layers[len(study.layers) // 2]
    )
    change = np.ones((1, 1, config.hidden_size), np.float32)
    step, _ = seconds(lambda: whole_logits(point, np.zeros(1, int), change), 30)
    yield Row("One step of steering in it, against 50 ms", 1000 * step, 50, 1, "ms")
