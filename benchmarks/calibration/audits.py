"""Audits with a known answer. Each case takes a seed, and gives (what is there, what was said)."""

import numpy as np

import foldviz
from benchmarks.calibration import backgrounds, hidden_shapes
from benchmarks.calibration.backgrounds import BACKGROUNDS, WORDS
from tests.planting import planted_points

NOTHING = "nothing hidden"
MINILM = (backgrounds.minilm_words, backgrounds.minilm_sentences)
NARROW = (backgrounds.head_layer,)


def some_rows(rng, background, count):
    """The rows, with the word of each where rows repeat words."""
    layer = background()
    if "words" not in background.__name__:
        return layer[rng.permutation(len(layer))[:count]], None
    rows = np.flatnonzero(
        np.isin(np.arange(len(layer)) % WORDS, rng.permutation(WORDS)[: count // 5])
    )
    return layer[rows], rows % WORDS


def nothing_hidden(seed):
    """Coin flips by row and by entity, a rare class, and linear features with noisy labels."""
    rng = np.random.default_rng(seed)
    layer, words = some_rows(rng, BACKGROUNDS[seed % 5], rng.choice([150, 400, 1000, 2500]))
    count = len(layer)
    if words is None:  # entities that recur, some far more often than others
        entities = rng.choice([40, 100, count // 3])
        weights = 1 / np.arange(5, entities + 5)
        words = rng.choice(entities, count, p=weights / weights.sum())
        layer = layer[words] + rng.uniform(0.2, 0.5) * (rng.permutation(layer) - layer.mean(0))
    if seed % 3 == 0:
        layer = layer * np.sqrt(3 / rng.chisquare(3, (count, 1)))
    along = (layer / (layer.std(0) + 1e-6)) @ rng.standard_normal(layer.shape[1])
    labels = {
        "coin": rng.random(count) < 0.5,
        "entity": (rng.random(WORDS) < 0.5)[words],
        "rare": rng.random(count) < 0.05,
        "linear": (along > np.median(along)) ^ (rng.random(count) < 0.1),
    }
    group = words if seed % 4 == 0 else None
    hidden = foldviz.from_arrays(layer, labels, group=group).audit().hidden
    return NOTHING, "hidden" if hidden else NOTHING


def planted_in(layer, points, rng, share):
    """The points take over random directions, with `share` of the variance."""
    axes = np.linalg.qr(rng.standard_normal((layer.shape[1], points.shape[1])))[0]
    points = (
        (points - points.mean(0))
        / points.std(0)
        * np.sqrt(share * layer.var(0).sum() / axes.shape[1])
    )
    return (layer + (points - layer @ axes) @ axes.T).astype(np.float32)


def planted_shape(name, turns=0, truth=None, flipped=0.0):
    """With 1% of the variance of up to 6,000 real rows, or 5% in a narrow layer."""

    def case(seed):
        rng = np.random.default_rng(seed)
        layer, _ = some_rows(rng, BACKGROUNDS[seed % 5], 6000)
        points, labels = planted_points(name, rng, len(layer), turns)
        layer = planted_in(layer, points, rng, 0.05 if layer.shape[1] < 100 else 0.01)
        labels = labels.astype(bool) ^ (rng.random(len(labels)) < flipped)
        return truth or name, said_of(
            foldviz.from_arrays(layer, {"y": labels}).audit().cells[0], turns
        )

    return case


def drawn_shape(draw, truth, turns=0, rows=4000, share=0.03, among=BACKGROUNDS):
    """With `share` of a wide layer's variance, or five times that in a narrow one."""

    def case(seed):
        rng = np.random.default_rng(seed)
        layer, _ = some_rows(rng, among[seed % len(among)], rows)
        points, labels = draw(rng, len(layer))
        layer = planted_in(layer, points, rng, 5 * share if layer.shape[1] < 100 else share)
        return truth, said_of(foldviz.from_arrays(layer, {"y": labels}).audit().cells[0], turns)

    return case


def torus_link(rng, rows):
    return planted_points("link", rng, rows, 2)


def said_of(cell, turns=0):
    """A ring or a link with the wrong number counts as another name."""
    if cell.shape is None:
        return cell.verdict
    number = cell.shape.harmonic if cell.shape.name == "ring" else cell.shape.linking_number
    return cell.shape.name if number in (None, turns) else f"other {cell.shape.name}"


def random_clusters(seed):
    rng = np.random.default_rng(seed)
    layer, _ = some_rows(rng, backgrounds.head_layer, 3000)
    members, size = rng.integers(12, size=3000), 3 + seed % 3
    points = rng.standard_normal((12, size))[members] + 0.08 * rng.standard_normal((3000, size))
    study = foldviz.from_arrays(planted_in(layer, points, rng, 0.2), {"y": members % 2})
    (cell,) = study.audit().cells
    # So few clusters are often nearly separable by a plane, and then nothing is hidden.
    return "linear" if cell.linear_auc > 0.9 else "clusters", said_of(cell)


CASES = {
    "nothing": (nothing_hidden, 150),
    "fold": (planted_shape("fold"), 10),
    "vee": (planted_shape("vee", truth="fold"), 5),
    "xor": (planted_shape("xor"), 10),
    "noisy xor": (planted_shape("parity", 2, "xor", 0.15), 10),
    "shell": (planted_shape("shell"), 10),
    "ring 4": (planted_shape("ring", 4), 10),
    "ring 6": (planted_shape("ring", 6), 5),
    "link 1": (planted_shape("link", 1), 5),
    "link 3": (planted_shape("link", 3), 10),
    "spiral": (planted_shape("spiral", truth="unnamed"), 5),
    "stripes": (planted_shape("stripes", truth="unnamed"), 5),
    "clusters": (random_clusters, 20),
    "Hopf link, 600 rows": (
        drawn_shape(hidden_shapes.hopf_link, "link", 1, rows=600, among=NARROW),
        5,
    ),
    "Hopf link": (drawn_shape(hidden_shapes.hopf_link, "link", 1), 5),
    "link 2": (drawn_shape(torus_link, "link", 2, rows=6000, among=MINILM), 6),
    "steep vee": (drawn_shape(hidden_shapes.steep_vee, "fold"), 5),
    "lopsided fold": (drawn_shape(hidden_shapes.lopsided_fold, "fold"), 5),
    "smooth xor": (drawn_shape(hidden_shapes.smooth_xor, "xor"), 5),
    "xor with offsets": (drawn_shape(hidden_shapes.xor_with_offsets, "xor"), 5),
    "quartered sphere": (drawn_shape(hidden_shapes.quartered_sphere, "xor"), 5),
    "smooth shell": (drawn_shape(hidden_shapes.smooth_shell, "shell"), 5),
    "nested circles": (drawn_shape(hidden_shapes.nested_circles, "shell"), 5),
    "ring of ten clusters": (
        drawn_shape(hidden_shapes.ten_clusters, "ring", 5, rows=6000, among=MINILM),
        6,
    ),
    "smooth ring": (drawn_shape(hidden_shapes.smooth_ring, "ring", 3), 5),
    "open hooks": (drawn_shape(hidden_shapes.open_hooks, "unnamed"), 5),
    "striped arc": (drawn_shape(hidden_shapes.striped_arc, "unnamed"), 5),
    "chequered sphere": (drawn_shape(hidden_shapes.chequered_sphere, "unnamed"), 5),
    "banded sphere": (drawn_shape(hidden_shapes.banded_sphere, "unnamed"), 5),
    "chessboard": (drawn_shape(hidden_shapes.chessboard, "unnamed"), 5),
    "bullseye": (drawn_shape(hidden_shapes.bullseye, "unnamed"), 5),
}
