"""Models of images."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import foldviz
from foldviz.core.errors import InputError
from foldviz.io.tables.images import open_image
from foldviz.models.pretrained.in_memory import load
from foldviz.scene.build import build_scene
from foldviz.view import View
from tests import tiny

VISION = dict(
    hidden_size=16,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=24,
    image_size=32,
    patch_size=8,
)
MODELS = {
    "ViTForImageClassification": VISION | dict(num_labels=3),
    "Dinov2Model": VISION,
    "ResNetForImageClassification": dict(embedding_size=8, hidden_sizes=[8, 16], depths=[1, 1]),
    "CLIPModel": dict(text_config=tiny.SIZE, vision_config=VISION),
}
PROCESSOR = transformers.ViTImageProcessorPil(size={"height": 32, "width": 32})


@pytest.fixture
def album(tmp_path):
    rng = np.random.default_rng(0)
    for at in range(60):
        path = tmp_path / "album" / ("dark", "light")[at % 2] / f"{at}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(150, size=(40, 50, 3), dtype=np.uint8) + 100 * (at % 2)).save(
            path
        )
    return tmp_path / "album"


def saved(name, folder):
    kind = getattr(transformers, name)
    return tiny.save(
        model := tiny.shaken(kind(kind.config_class(**MODELS[name]))), folder, PROCESSOR
    ), model


@pytest.mark.parametrize("name", MODELS)
def test_states_and_patches_are_a_plain_hooks(tmp_path, album, name):
    folder, model = saved(name, tmp_path / "m")
    study = foldviz.open(folder, data=album)
    seen = []
    network = getattr(study.network, "encoder", study.network)
    layer = study.layers[1]
    is_conv = "ResNet" in name
    loaded = load(network.checkpoint)
    change = torch.randn(study.description.layers[layer])
    model = getattr(model, "vision_model", model)
    block = model.get_submodule(
        next(at for at, one in loaded.core.named_modules() if one is loaded.stack.blocks[0])
    )
    pixels = PROCESSOR(Image.open(album / study.rows.columns["image"][7]), return_tensors="pt")

    def hook(_, __, states):
        seen.append(states.mean((0, 2, 3) if is_conv else (0, 1)))
        return states + (change[:, None, None] if is_conv else change)

    with block.register_forward_hook(hook), torch.no_grad():
        result = model(**pixels)
    assert study.activations(layer)[7] == pytest.approx(seen[0].numpy(), abs=2e-4)
    found = network.resume(layer, np.array([7]), lambda x: x[None] + change.numpy())
    assert found[0] == pytest.approx(
        result.get("logits", result.get("pooler_output")).numpy(), abs=5e-4
    )
    assert study.audit(layer).cells[0].linear.value > 0.9


def test_a_saved_study_keeps_its_thumbnails_and_no_path(tmp_path, album):
    study = foldviz.open(saved("Dinov2Model", tmp_path / "m")[0], data=album, parts="mlp")
    dropped = str(album / study.rows.columns["image"][3])
    assert study.neighbours("block0.mlp", dropped)[0][0] == 3
    study.view = View("block0", "class", text=dropped)
    foldviz.save(study, tmp_path / "s.foldviz")
    assert str(tmp_path).encode() not in (tmp_path / "s.foldviz").read_bytes()
    assert (
        foldviz.open(tmp_path / "s.foldviz").patch("block0", "class", tau=[0], rows=[1]).rows == 1
    )
    shutil.rmtree(album)
    again = foldviz.open(tmp_path / "s.foldviz")
    assert build_scene(again, again.view).thumbnails.pixels.shape == (60, 48, 48, 3)
    foldviz.figure(again, tmp_path / "a.png")


@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:99])]
)
def test_a_missing_or_broken_image_names_its_row(tmp_path, album, damage):
    (album / "rows.csv").write_text(
        "file,y\n" + "".join(f"dark/{2 * at}.png,{at % 2}\n" for at in range(30))
    )
    damage(album / "dark" / "8.png")
    with pytest.raises(InputError, match=r"Row 4 .*8\.png"):
        foldviz.open(saved("Dinov2Model", tmp_path / "m")[0], data=album / "rows.csv")


def test_orientation_transparency_and_greyscale_are_honoured(tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(6, 9), dtype=np.uint8)
    grey[0] = 255
    tag = Image.Exif()
    tag[0x0112] = 6
    clear = np.dstack([grey * (grey < 255)] * 3 + [255 * (grey < 255)]).astype(np.uint8)
    for image, options in (
        (Image.fromarray(grey), {}),
        (Image.fromarray(grey.astype(np.uint16) * 257), {}),
        (Image.fromarray(clear), {}),
        (Image.fromarray(np.rot90(grey)), {"exif": tag}),
    ):
        image.save(tmp_path / "a.png", **options)
        assert np.array_equal(open_image(tmp_path / "a.png"), np.dstack([grey] * 3))


def test_a_model_that_hides_patches_at_random_sees_them_all(tmp_path, album):
    decoder = dict(
        decoder_hidden_size=16, decoder_num_hidden_layers=1, decoder_num_attention_heads=2
    )
    model = transformers.ViTMAEForPreTraining(transformers.ViTMAEConfig(**VISION, **decoder))
    shutil.copy(album / "dark/0.png", album / "dark/2.png")
    study = foldviz.open(tiny.save(tiny.shaken(model), tmp_path / "m", PROCESSOR), data=album)
    first, copy = study.activations("block1")[:2]
    assert first == pytest.approx(copy, abs=1e-4)
    assert study.network.resume("block0", np.arange(2), lambda x: x[None]).shape[:2] == (1, 2)


def test_a_model_that_is_random_is_refused(tmp_path, album, monkeypatch):
    folder, _ = saved("Dinov2Model", tmp_path / "m")
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda _, x: x + torch.randn_like(x))
    with pytest.raises(InputError, match="other numbers each time"):
        foldviz.open(folder, data=album)


def test_units_that_come_last_in_a_grid(tmp_path, album):
    own = dict(
        mlp_dim=32, output_channels=8, window_size=2, global_attn_indexes=[1], num_pos_feats=4
    )
    model = transformers.SamVisionModel(transformers.SamVisionConfig(**VISION, **own))
    study = foldviz.open(tiny.save(tiny.shaken(model), tmp_path / "m", PROCESSOR), data=album)
    assert set(study.description.layers.values()) == {VISION["hidden_size"]}
