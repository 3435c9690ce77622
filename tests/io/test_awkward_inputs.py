"""Tokens and images as people really save them."""

import numpy as np
import pytest
import torch
from PIL import Image

import foldviz
from foldviz.core.errors import InputError
from foldviz.io.rows.token_labels import as_list
from foldviz.io.tables.delimited import read_grid
from foldviz.io.tables.image_tables import read_image_table
from foldviz.io.tables.images import open_image


def test_numpys_spelling_of_a_list_keeps_its_words_apart():
    words = ["Bob", "it's", ",", "a b", '"']
    assert as_list(str(np.array(words))) == as_list(str(words)) == words


def test_a_linked_class_folder_counts_once(tmp_path):
    for name in ("set/blue", "elsewhere"):
        (tmp_path / name).mkdir(parents=True)
        Image.new("RGB", (4, 4)).save(tmp_path / name / "1.png")
    (tmp_path / "set/red").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/again").symlink_to(tmp_path / "set")
    assert read_image_table(tmp_path / "set", None)[0]["class"].tolist() == ["blue", "red"]


@pytest.mark.parametrize(("top", "kind"), [(255, np.int32), (4095, np.uint16)])
def test_an_image_whose_white_is_unclear_is_refused(tmp_path, top, kind):
    Image.fromarray(np.full((4, 4), top, kind)).save(tmp_path / "a.tif")
    with pytest.raises(InputError, match="white is unclear"):
        open_image(tmp_path / "a.tif")


def test_padding_is_no_row_and_takes_no_position():
    torch.manual_seed(0)
    ids = torch.randint(1, 30, (20, 9)) * (torch.arange(9) >= torch.arange(20)[:, None] % 4)
    model = torch.nn.Sequential(torch.nn.Embedding(30, 8, padding_idx=0), torch.nn.Linear(8, 2))
    labels = {"odd": np.arange(20) % 2}
    expected = np.concatenate([np.arange(count) for count in (ids > 0).sum(1).tolist()]).tolist()
    live = foldviz.from_module(model, ids, labels, pooling="tokens")
    stored = foldviz.from_arrays(model[0](ids).detach().numpy(), labels, pooling="tokens")
    assert live.rows.column("position").tolist() == expected
    assert stored.rows.column("position").tolist() == expected


def test_groups_that_cut_across_inputs_are_refused():
    x = np.random.default_rng(0).standard_normal((20, 9, 4))
    with pytest.raises(InputError, match="nothing is left to hold out"):
        foldviz.from_arrays(x, {"odd": np.arange(20) % 2}, pooling="tokens", group="position")


def test_ids_and_labels_of_tokens_are_read_from_the_file_of_states(tmp_path):
    random = np.random.default_rng(0)
    ids = random.integers(20, size=(60, 9))
    np.savez(tmp_path / "a.npz", h=random.random((60, 9, 4)), input_ids=ids, labels=ids % 2)
    study = foldviz.open(tmp_path / "a.npz", pooling="tokens")
    assert study.rows.column("token").tolist() == ids.ravel().tolist()
    assert study.features == ["labels"] and "labels" in study.rows.by_token
    assert not any("Left out" in note for note in study.notes)


@pytest.mark.parametrize("separator", [";", "\t"])
def test_the_commas_in_lists_are_not_taken_for_the_separator(tmp_path, separator):
    cells = ["Ana went home, then slept", '"[""PER"",""O"",""O""]"', '"[[0, 3, ""PER""]]"']
    lines = [["text", "tags", "spans"], *[cells] * 6]
    (tmp_path / "a.csv").write_text("\n".join(map(separator.join, lines)))
    assert read_grid(tmp_path / "a.csv")[0][1][1] == '["PER","O","O"]'
