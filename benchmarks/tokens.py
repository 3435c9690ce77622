"""Capturing every token of GPT-2 to disk, against TransformerLens in the Python of `LENS_PYTHON`.

Each side runs this file in a process of its own, so that its memory is its own.
"""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import torch

GPT2, BLOCKS, TEXTS, WORDS = "openai-community/gpt2", (3, 6, 9), 128, 128


def tokens():
    import foldviz
    from benchmarks.timing import Row

    if not (python := os.environ.get("LENS_PYTHON")):
        print("Set LENS_PYTHON to a Python that has transformer-lens.", file=sys.stderr)
        return
    folder, words = Path(os.environ["FOLDVIZ_CACHE"]), " ".join(foldviz.open("fold").rows.texts)
    texts = np.reshape(words.split()[: TEXTS * WORDS], (TEXTS, WORDS))
    for name, some in (("warm", texts[:4, :9]), ("texts", texts)):
        lines = (json.dumps({"text": " ".join(one)}) for one in some)
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    ours, theirs = (
        json.loads(subprocess.check_output([one, "-P", __file__, side, folder]).splitlines()[-1])
        for one, side in ((sys.executable, "foldviz"), (python, "lens"))
    )
    assert np.allclose(ours[2], theirs[2], atol=0.01)
    yield Row(f"Capturing every token of {TEXTS} texts at three layers", ours[0], theirs[0], 1.5)
    yield Row("Its memory above the model", ours[1], theirs[1], 2, "MB")


def _foldviz():
    import foldviz

    def capture(path):
        layers = ",".join(f"block{at}" for at in BLOCKS)
        study = foldviz.open(f"hf:{GPT2}", data=path, pooling="tokens", layers=layers, device="cpu")
        return study.activations(study.layers[-1])[0]

    return capture


def _lens():
    from transformer_lens import TransformerBridge

    model = TransformerBridge.boot_transformers(GPT2, device="cpu")
    names = [f"blocks.{at}.hook_out" for at in BLOCKS]

    def capture(path):
        texts = [json.loads(line)["text"] for line in path.read_text().splitlines()]
        for start in reversed(range(0, len(texts), 8)):
            ids = model.to_tokens(texts[start : start + 8], prepend_bos=False)
            with torch.no_grad():
                _, cache = model.run_with_cache(ids, names_filter=names)
            for name in names:
                np.save(path.with_name(f"{name}.{start}.npy"), cache[name].numpy())
        return cache[names[-1]][0, 1].numpy()

    return capture


def _measure(capture, folder):
    def private():
        memory = psutil.Process().memory_info()
        return memory.rss - memory.shared

    def watch():
        while time.sleep(0.005) is None:
            peaks.append(private())

    capture(folder / "warm.jsonl")
    peaks, start = [private()], time.perf_counter()
    threading.Thread(target=watch, daemon=True).start()
    first = capture(folder / "texts.jsonl")
    print(json.dumps([time.perf_counter() - start, (max(peaks) - peaks[0]) / 1e6, first.tolist()]))


if __name__ == "__main__":
    _measure({"foldviz": _foldviz, "lens": _lens}[sys.argv[1]](), Path(sys.argv[2]))
