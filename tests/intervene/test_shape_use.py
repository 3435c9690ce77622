"""Each verdict on a shape's use, beside its nearest rival."""

import numpy as np
import pytest
import torch

import foldviz
from foldviz.core.errors import InputError
from foldviz.core.scoring.scores import Estimate
from foldviz.core.values import decode, encode
from foldviz.intervene.positions import PositionMap, positions_sentence
from foldviz.intervene.shape_use import ShapeUse, verdict_of
from foldviz.intervene.shape_use_sentence import shape_use_sentence

COUNT = 1200
WIDTH = 32
MONTHS = np.arange(COUNT) % 12


@pytest.fixture
def rng():
    return np.random.default_rng(0)


class Reading(torch.nn.Module):
    """Its outputs are any function of its layer, and of the month's circle, which goes round it."""

    def __init__(self, answer):
        super().__init__()
        self.layer = torch.nn.Identity()
        self.answer = answer

    def forward(self, x):
        return self.answer(self.layer(x[:, :WIDTH]), x[:, WIDTH:])


def circle(codes):
    return np.column_stack([np.cos(codes * np.pi / 6), np.sin(codes * np.pi / 6)])


def study_of(answer, *parts, **labels):
    layer = 0.03 * np.random.default_rng(1).standard_normal((COUNT, WIDTH))
    held = np.column_stack(parts)
    layer[:, : held.shape[1]] += held
    inputs = np.hstack([layer, circle(MONTHS)]).astype("f")
    return foldviz.from_module(Reading(answer), inputs, {"v": MONTHS} | labels, layers=["layer"])


def use_of(answer, *parts, **labels):
    return study_of(answer, *parts, **labels).shape_use("layer", "v")


def add(layer, _):
    turned = torch.complex(layer[:, 0], layer[:, 1]) * torch.complex(layer[:, 2], layer[:, 3])
    return 20 * torch.view_as_real(turned) @ torch.tensor(circle(np.arange(12)).T).float()


def test_donors_match_on_labels_however_loud_the_rest_of_the_layer(rng):
    step = rng.integers(12, size=COUNT)
    loud = rng.standard_normal((COUNT, 20))
    use = use_of(add, circle(MONTHS), circle(step), loud, step=step, total=(MONTHS + step) % 12)
    assert use.verdict == "used" and use.matched == ("step",)
    assert use.effect == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("units", "rivals"), [(slice(2), ()), (slice(2, 6), ("season",))])
def test_a_shape_is_told_from_a_coarser_label(units, rivals):
    season = MONTHS // 3
    use = use_of(lambda layer, _: layer[:, units], circle(MONTHS), np.eye(4)[season], season=season)
    assert use.verdict == ("confounded" if rivals else "used")
    assert use.rivals == rivals and not use.matched


def test_other_inputs_do_not_count_against_the_steer(rng):
    others = rng.standard_normal((COUNT, 8)) / 8**0.5
    use = use_of(lambda layer, _: layer[:, 1:10].sum(1, keepdim=True), circle(MONTHS), others)
    share = use.effects["the whole shape"]
    assert use.verdict == "used" and share.low < 1 < share.high


@pytest.mark.parametrize(
    ("share", "verdict"), [(1, "used"), (0.3, "partly used"), (0, "inconclusive")]
)
def test_the_effect_is_the_share_that_passes_through_the_layer(share, verdict):
    use = use_of(lambda layer, bypass: share * layer[:, :2] + (1 - share) * bypass, circle(MONTHS))
    assert use.verdict == verdict and use.effect == pytest.approx(share, abs=0.03)
    assert ("even swapping the whole layer" in shape_use_sentence(use)) == (share == 0)


@pytest.mark.parametrize("is_labelled", [True, False])
@pytest.mark.parametrize(("first", "verdict"), [(0, "used"), (2, "confounded")])
def test_a_shape_is_told_from_its_correlate(rng, is_labelled, first, verdict):
    weather = 0.7 * circle(MONTHS) + 0.5 * rng.standard_normal((COUNT, 2))
    labels = {"heat": weather[:, 0]} if is_labelled else {}
    use = use_of(lambda layer, _: layer[:, [first]], circle(MONTHS), weather, **labels)
    assert use.verdict == verdict
    assert ("may be reading" in shape_use_sentence(use)) == (verdict == "confounded")


def test_a_correlate_that_dwarfs_the_shape_is_still_no_part_of_it(rng):
    weather = 5 * circle(MONTHS) + 4 * rng.standard_normal((COUNT, 2))
    assert use_of(lambda layer, _: layer[:, 2:4], circle(MONTHS), weather).verdict == "confounded"


def test_a_noisy_shape_with_no_steadier_copy_is_used(rng):
    blurred = circle(MONTHS + rng.standard_normal(COUNT))
    assert use_of(lambda layer, _: layer[:, :2], blurred).verdict == "used"


@pytest.mark.parametrize(
    ("units", "verdict"), [(slice(2), "used"), (slice(2, 14), "not used here")]
)
def test_a_loop_is_told_from_a_one_hot_copy(units, verdict):
    use = use_of(lambda layer, _: 10 * layer[:, units], 3 * circle(MONTHS), np.eye(12)[MONTHS])
    assert use.verdict == verdict and use.effect > 0.9
    assert (use.effects["the values' own offsets"].value > 0.9) == (verdict != "used")


def test_an_answer_that_ignores_the_variable_is_not_followed_and_is_saved(rng, tmp_path):
    study = study_of(lambda layer, _: layer[:, 2:3], circle(MONTHS), rng.standard_normal(COUNT))
    use = study.shape_use("layer", "v")
    assert use.verdict == "not followed" and np.isnan(use.effect)
    foldviz.save(study, tmp_path / "study.foldviz")
    again = foldviz.open(tmp_path / "study.foldviz").shape_use("layer", "v")
    assert shape_use_sentence(again) == shape_use_sentence(use)


def test_a_few_noisy_rows_are_inconclusive(rng):
    split = np.where(np.arange(COUNT) < 10, "test", "train")
    noise = rng.standard_normal(COUNT)
    study = study_of(lambda layer, _: layer[:, 2:3], circle(MONTHS), noise, split=split)
    use = study.shape_use("layer", "v")
    assert use.verdict == "inconclusive" and "too few" in shape_use_sentence(use)


@pytest.mark.parametrize(
    ("shape", "random", "verdict"),
    [
        ((0.0, -0.05, 0.05), 0, "not used here"),
        ((0.3, -0.1, 0.7), 0, "inconclusive"),
        ((0.45, 0.4, 0.5), 0, "partly used"),
        ((0.45, 0.4, 0.5), 0.45, "not used here"),
    ],
)
def test_a_verdict_needs_a_narrow_interval_and_a_control_that_fails(shape, random, verdict):
    effects = {
        "the whole shape": Estimate(*shape),
        "a random shape": Estimate(random, random, random),
        "the whole layer": Estimate(1, 1, 1),
    }
    assert verdict_of(effects) == verdict


def test_a_metric_of_ones_own_chooses_what_counts():
    study = study_of(lambda layer, bypass: torch.hstack([layer[:, :2], bypass]), circle(MONTHS))

    def effect(outputs):
        def toward_donor(answers, donors):
            return np.sum(answers[:, outputs] * circle(MONTHS[donors]), axis=1)

        return study.shape_use("layer", "v", metric=toward_donor).effect

    found = effect(slice(2)), study.shape_use("layer", "v").effect, effect(slice(2, 4))
    assert found == pytest.approx((1, 0.5, 0), abs=0.03)
    assert study.shape_use("layer", "v", metric=lambda answers, _: answers[:, 0]).verdict == "used"
    with pytest.raises(InputError, match="one number for each row"):
        study.shape_use("layer", "v", metric=lambda answers, _: answers)


def without_fields(result, kept):
    tree = encode(result, lambda array: array)
    tree["fields"] = dict(list(tree["fields"].items())[:kept])
    return decode(tree, lambda array: array)


def test_results_saved_before_effects_were_measured_keep_their_sentences():
    ways = ("the whole shape", "the best line", "a random shape", "the whole layer")
    use = ShapeUse("L", "v", "used", 64, 60, dict.fromkeys(ways, Estimate(0.9, 0.8, 0.95)))
    assert "90% of 60 rows [80%, 95%]" in shape_use_sentence(without_fields(use, 6))
    changed = np.array([[1.0], [1], [1], [0], [1]])
    found = PositionMap("v", tuple("abcde"), ("0",), changed, changed, 0 * changed, 16)
    said = positions_sentence(without_fields(found, 7))
    assert said == "Steering v changes most answers at “0” in a to c and e."


class WithADeadEnd(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.unread, self.last = (torch.nn.Identity() for _ in range(3))

    def forward(self, x):
        x = self.first(x)
        return self.last(x + 0 * self.unread(x * 1))[..., :1]


@pytest.mark.parametrize("count", [20, 21])
def test_the_map_by_position_reads_a_line_and_names_no_layer_in_a_gap(rng, count):
    values = rng.integers(count, size=(300, 2))
    x = 0.1 * rng.standard_normal((300, 2, WIDTH)).astype("f")
    x[..., 0] += values
    layers = ["first", "unread", "last"]
    options = {"layers": layers, "pooling": "tokens", "units": dict.fromkeys(layers, -1)}
    study = foldviz.from_module(WithADeadEnd(), x, {"v": values}, **options)
    found = study.positions("v")
    assert found.read.min() > 0.99
    assert found.effect[:, 0] == pytest.approx([1, 0, 1], abs=0.03)
    assert "at “0” in first and last;" in positions_sentence(found)
    own = study.positions("v", lambda answers, donors: -abs(answers[:, 0] - values.flat[donors]))
    assert own.effect[:, 1] == pytest.approx([1, 0, 1], abs=0.03)
