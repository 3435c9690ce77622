import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import foldviz
from foldviz import InputError

torch.manual_seed(0)
X = torch.randn(300, 6)
LABELS = {"y": (X[:, 0] > 0).numpy()}


class Awkward(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear(6, 8)
        self.second = nn.Linear(8, 8)
        self.last = nn.Linear(8, 1)
        self.relu = nn.ReLU(inplace=True)
        self.dropout = nn.Dropout(0.5)
        self.broken = False

    def forward(self, x):
        hidden = self.relu(self.second(self.dropout(self.relu(self.first(x)))))
        if self.broken:
            raise RuntimeError("broken")
        return self.last(hidden)


def test_in_place_shared_and_dropout_layers_are_captured_truly():
    model = Awkward().train()
    study = foldviz.from_module(model, X, LABELS)
    assert study.layers == ["input", "first", "relu", "second", "relu#2", "last"]
    assert all(module.training for module in model.modules())
    with torch.no_grad():
        assert study.activations("first") == pytest.approx(model.first(X).numpy(), abs=1e-6)
        assert study.network.outputs() == pytest.approx(model.eval()(X).numpy(), abs=1e-6)
        zeroed = study.network.resume("relu#2", np.arange(5), lambda x: 0 * x[None])
        assert zeroed == pytest.approx(model.last.bias.item(), abs=1e-6)


def test_a_failing_patch_leaves_no_hook_and_changed_weights_are_noticed():
    model = Awkward()
    study = foldviz.from_module(model, X, LABELS)
    model.broken = True
    with pytest.raises(RuntimeError, match="broken"):
        study.patch("first", "y")
    model.broken = False
    assert not any(module._forward_hooks for module in model.modules())
    assert study.network.resume("first", np.arange(9), lambda x: x[None])[0] == pytest.approx(
        study.network.outputs()[:9], abs=1e-6
    )
    with torch.no_grad():
        model.last.bias += 1
    with pytest.raises(InputError, match="changed"):
        study.patch("second", "y")


def test_a_convolutional_model_on_a_shuffled_loader():
    labels = torch.arange(200) % 2
    images = torch.randn(200, 1, 8, 8) + labels[:, None, None, None]
    model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))
    loader = DataLoader(TensorDataset(images, labels), 32, shuffle=True)
    study = foldviz.from_module(model, loader)
    assert study.description.layers == {"0": 4, "1": 4, "3": 2}
    assert study.audit("0").cells[0].verdict == "linear" and len(study.patch("0", "label").tau) > 5
    with pytest.raises(InputError, match="reorders"):
        foldviz.from_module(model, loader, labels)


def test_a_deep_model_is_watched_at_its_blocks():
    class Deep(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Linear(6, 6)
            self.blocks = nn.ModuleList(
                nn.Sequential(nn.Linear(6, 6), nn.Tanh(), nn.Linear(6, 6)) for _ in range(12)
            )

        def forward(self, x):
            x = self.embed(x)
            for block in self.blocks:
                x = x + block(x)
            return x

    assert foldviz.from_module(Deep(), X, LABELS).layers == [
        "input",
        "embed",
        *(f"blocks.{at}" for at in range(12)),
    ]


@pytest.mark.parametrize("last", [nn.Sigmoid(), nn.Softmax(1), nn.LogSoftmax(1), nn.Identity()])
def test_probabilities_and_rival_logits_give_the_right_accuracy(last):
    count = 1 if isinstance(last, nn.Sigmoid) else 2
    model = nn.Sequential(nn.Linear(6, count, bias=False), last)
    model[0].weight.data = (
        torch.tensor([[0.0, 2, 0, 0, 0, 0], [5, 2, 0, 0, 0, 0]])
        if count == 2
        else 5 * torch.eye(1, 6)
    )
    assert foldviz.from_module(model, X, LABELS | {"other": X[:, 2] > 0}).accuracies == {"y": 1.0}


def test_a_time_first_recurrent_model_fed_ids_and_masks():
    class Reader(nn.Module):
        def __init__(self):
            super().__init__()
            self.embed = nn.Embedding(9, 4)
            self.gru = nn.GRU(4, 5)
            self.out = nn.Linear(5, 1)

        def forward(self, ids, mask):
            states = (self.embed(ids) * mask[..., None]).transpose(0, 1)
            return self.out(self.gru(states)[1][0]).squeeze()

    model = Reader()
    ids = torch.randint(9, (97, 8))
    mask = torch.ones(97, 8, dtype=bool)
    mask[::2, :3] = False  # the last batch is one row, which starts with padding
    study = foldviz.from_module(model, DataLoader(TensorDataset(ids, mask, ids[:, -1] % 2), 8))
    assert (study.layers, study.features) == (["embed", "gru", "gru.state", "out"], ["label"])
    states, _ = model.gru((model.embed(ids) * mask[..., None]).transpose(0, 1))
    real = (states * mask.T[..., None]).sum(0) / mask.sum(1, keepdim=True)
    assert study.activations("gru") == pytest.approx(real.detach().numpy(), abs=1e-5)
    zeroed = study.network.resume("gru.state", np.arange(3), lambda x: 0 * x[None])
    assert zeroed == pytest.approx(model.out.bias.item(), abs=1e-6)


def test_annotations_that_only_a_type_checker_can_resolve():
    class Annotated(Awkward):
        def forward(self, x: OnlyImportedForChecking):  # noqa: F821
            return super().forward(x)

    loader = DataLoader(TensorDataset(X, torch.tensor(LABELS["y"])), 64)
    assert len(foldviz.from_module(Annotated(), loader).rows) == len(X)
    assert len(foldviz.from_module(Annotated(), (X,), LABELS).rows) == len(X)
