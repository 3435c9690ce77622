"""Variables with a known shape, and their nearest impostors, planted in real activations."""

import calendar
from dataclasses import dataclass

import numpy as np

import foldviz
from benchmarks.calibration.backgrounds import BACKGROUNDS, WORDS

NO_ORDER = "no order"
MONTHS = np.array(calendar.month_name[1:])
ANY = (7, 12, 24, 59, 100)  # counts of values


def circle(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def lookup(codes, rng, width=None):
    """A random vector for each code."""
    codes = np.unique(codes, return_inverse=True)[1]
    width = width or rng.choice([8, 24])
    return rng.standard_normal((codes.max() + 1, width))[codes] / width**0.5


def whole(t):
    return np.arange(len(t))


def smooth_path(t, rng, is_closed):
    """In eight dimensions, forgetting where it was within about a sixth of its length."""
    gaps = np.sin(np.pi * (t[:, None] - t)) / np.pi if is_closed else t[:, None] - t
    sizes, axes = np.linalg.eigh(np.exp(-0.5 * (gaps / rng.uniform(0.12, 0.25)) ** 2))
    return axes * np.sqrt(sizes.clip(0)) @ rng.standard_normal((len(t), 8))


def tree(t, rng):
    sizes = {16: (8, 4, 2, 1), 18: (6, 2, 1), 24: (8, 1)}[len(t)]
    return np.hstack([lookup(whole(t) // size, rng, 12) for size in sizes])


def uneven_runs(t, rng):
    cuts = rng.choice(np.arange(2, len(t) - 1, 2), rng.integers(2, 5), replace=False)
    return lookup(np.searchsorted(np.sort(cuts), whole(t), "right"), rng)


def helix(t, rng, climb):
    return np.column_stack([circle(t * rng.uniform(2.5, len(t) / 5)), climb * t])


def rolling_wheel(t, rng):
    points = helix(t, rng, 0)[:, :2]
    return points + np.outer(t, (rng.uniform(3, 6), 0))


@dataclass(frozen=True)
class Planted:
    """`points` takes places from 0 to 1 and a generator."""

    kind: str
    points: object
    counts: tuple = ANY


SHAPES = {
    "line": Planted("line", lambda t, rng: t[:, None] ** rng.uniform(0.7, 1.4)),
    "line with a slight zigzag": Planted(
        "line", lambda t, rng: np.column_stack([t, 0.08 * (whole(t) % 2)]), (24, 59, 100)
    ),
    "arc": Planted("curve", lambda t, rng: circle(t * rng.uniform(0.4, 0.8))),
    "horseshoe": Planted(
        "curve",
        lambda t, rng: np.exp(
            -(((t[:, None] - np.linspace(-0.3, 1.3, 24)) / rng.uniform(0.15, 0.4)) ** 2)
        ),
    ),
    "open smooth path": Planted("curve", lambda t, rng: smooth_path(t, rng, False), ANY[1:]),
    "parabola and a parity bit": Planted(
        "curve",
        lambda t, rng: np.column_stack([t, 4 * (t - 0.5) ** 2, 0.45 * (whole(t) % 2)]),
        (24, 59, 100),
    ),
    "line and a table of last digits": Planted(
        "curve", lambda t, rng: np.column_stack([5 * t, lookup(whole(t) % 10, rng)]), (59, 100)
    ),
    "flat wave along a line": Planted(
        "curve", lambda t, rng: helix(t, rng, rng.uniform(2, 5))[:, 1:], (40, 100)
    ),
    "rolling wheel": Planted("curve", rolling_wheel, (40, 100)),
    "loop": Planted("loop", lambda t, rng: circle(t) * (1, rng.uniform(0.6, 1))),
    "closed smooth path": Planted("loop", lambda t, rng: smooth_path(t, rng, True), ANY[1:]),
    "double loop": Planted(
        "loop",
        lambda t, rng: np.hstack([rng.uniform(0, 0.8) * circle(t), circle(2 * t)]),
        (12, 24, 59),
    ),
    "loop with offsets": Planted(
        "loop", lambda t, rng: np.hstack([circle(t), 0.7 * lookup(t, rng, 24)]), ANY[1:]
    ),
    "helix": Planted("helix", lambda t, rng: helix(t, rng, rng.uniform(2, 5)), (24, 40, 100)),
    "helix that climbs gently": Planted("helix", lambda t, rng: helix(t, rng, 0.8), (40, 100)),
    "helix of period 10": Planted(
        "helix", lambda t, rng: np.column_stack([circle(whole(t) / 10), 3 * t]), (59, 100)
    ),
    "threshold": Planted(
        "steps", lambda t, rng: 1.0 * (t[:, None] > rng.uniform(0.25, 0.7)), ANY[1:]
    ),
    "uneven runs": Planted("steps", uneven_runs, ANY[2:]),
    "tree": Planted("steps", tree, (16, 18, 24)),
    "table of remainders": Planted(
        "repeats", lambda t, rng: lookup(whole(t) % rng.choice([5, 7, 10]), rng), (40, 59, 100)
    ),
    "table for each digit": Planted(
        "repeats",
        lambda t, rng: np.hstack([lookup(part, rng, 16) for part in divmod(whole(t), 10)]),
        (100,),
    ),
    "simplex": Planted("clusters", lambda t, rng: lookup(t, rng, 30), (7, 12, 24)),
}


class Table:
    """600 to 3,000 real rows. By turns, values have unequal rows, words are groups, a loud unit
    is added, and the layer holds a column that goes with the variable."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        background = BACKGROUNDS[seed % 5]
        rows = rng.permutation(len(background()))[: rng.choice([600, 1500, 3000])]
        self.layer = background()[rows].astype(np.float64)
        self.variance = self.layer.var(0).sum()
        has_groups = "words" in background.__name__ and rng.random() < 0.5
        self.options = {"group": rows % WORDS} if has_groups else {}
        self.columns = {}

    def codes(self, count):
        weights = self.rng.lognormal(0, self.rng.choice([0, 0.8]), count)
        codes = self.rng.choice(count, len(self.layer), p=weights / weights.sum())
        codes[:count] = range(count)
        return codes

    def plant(self, points):
        """With 5% to 30% of the variance."""
        points = points - points.mean(0)
        points *= np.sqrt(self.rng.uniform(0.05, 0.3) * self.variance / points.var(0).sum())
        random = self.rng.standard_normal((self.layer.shape[1], points.shape[1]))
        self.layer += points @ np.linalg.qr(random)[0].T

    def add_correlate(self, values):
        standard = (values - values.mean()) / values.std()
        other = standard + self.rng.uniform(0.7, 2) * self.rng.standard_normal(len(values))
        self.plant(np.column_stack([other, np.tanh(other)]))
        self.columns["other"] = np.exp(other) if self.rng.random() < 0.5 else other

    def add_troubles(self, values):
        if self.rng.random() < 0.3:
            self.add_correlate(values)
        if self.rng.random() < 0.2:
            self.layer[:, 0] += 3 * self.variance**0.5 * self.rng.standard_normal(len(values))

    def study(self, **options):
        layers = {"layer": self.layer.astype(np.float32)}
        return foldviz.from_arrays(layers, self.columns, **self.options, **options)

    def kind_of(self, values):
        self.columns["v"] = values
        return self.study().geometry("layer", "v").kind


def planted_table(name, seed):
    table = Table(seed)
    count = table.rng.choice(SHAPES[name].counts)
    codes = table.codes(count)
    table.plant(SHAPES[name].points(np.arange(count) / count, table.rng)[codes])
    return table, codes


def planted(name):
    def case(seed):
        table, codes = planted_table(name, seed)
        table.add_troubles(codes)
        as_months = codes.max() == 11 and table.rng.random() < 0.5
        return SHAPES[name].kind, table.kind_of(MONTHS[codes] if as_months else codes)

    return case


def _order_in(kind):
    return NO_ORDER, NO_ORDER if kind in ("clusters", "not found") else kind


def shuffled(seed):
    """The values of a real shape are swapped about."""
    table, codes = planted_table(list(SHAPES)[seed % len(SHAPES)], seed)
    return _order_in(table.kind_of(table.rng.permutation(codes.max() + 1)[codes]))


def random_words(seed):
    rng = np.random.default_rng(seed)
    words = BACKGROUNDS[seed % 2]()
    chosen = rng.permutation(WORDS)[: rng.choice([7, 12, 20])]
    rows = np.flatnonzero(np.isin(np.arange(len(words)) % WORDS, chosen))
    labels = {"v": [f"word {row % WORDS}" for row in rows]}
    return _order_in(foldviz.from_arrays(words[rows], labels).geometry("layer", "v").kind)


def only_a_correlate(seed):
    table = Table(seed)
    codes = table.codes(table.rng.choice(ANY))
    table.add_correlate(codes)
    return _order_in(table.kind_of(codes))


def continuous(kind, draw, points):
    def case(seed):
        table = Table(seed)
        values = draw(table.rng, len(table.layer))
        table.plant(points(values))
        table.columns["v"] = values
        options = {"cyclic": {"v": 1}} if kind == "loop" else {}
        return kind, table.study(**options).geometry("layer", "v").kind

    return case


def pair(kind, make):
    def case(seed):
        table = Table(seed)
        places, points = make(table.rng, table.codes(300))
        table.plant(points)
        table.columns = {"a": places[:, 0], "b": places[:, 1]}
        said = table.study(pair=[("a", "b")]).geometry("layer", "a,b").kind
        return (kind, said) if kind == "sheet" else _order_in(said)

    return case


def _map(rng, codes):
    places = rng.random((300, 2))[codes]
    return places, np.column_stack([places, rng.uniform(0, 0.5) * np.sin(4 * places.prod(1))])


def _one_mix(rng, codes):
    places = rng.random((300, 2))[codes]
    return places, circle(places @ rng.uniform(0.5, 1, 2) / 3)


def _countries(rng, codes):
    count = rng.integers(4, 9)
    places = rng.random((count, 2))[codes % count] + 0.03 * rng.standard_normal((300, 2))[codes]
    return places, lookup(codes % count, rng)


def _two_tables(rng, codes):
    places = np.column_stack(divmod(codes % 100, 10))
    return places, np.hstack([lookup(own, rng) for own in places.T])


def noise_table(seed):
    """Five layers of real rows, against six variables that have nothing to do with them."""
    rng = np.random.default_rng(seed)
    count = rng.choice([300, 1000])
    rows = rng.permutation(min(len(one()) for one in BACKGROUNDS))[:count]
    layers = {one.__name__: one()[rows] for one in BACKGROUNDS}
    columns = {
        "month": rng.choice(MONTHS, count),
        "count": rng.poisson(4, count),
        "rank": rng.zipf(1.5, count).clip(1, 60),
        "year": rng.integers(1900, 2000, count),
        "price": rng.lognormal(0, 1, count),
        "class": rng.choice(list("abcdefgh"), count),
    }
    study = foldviz.from_arrays(layers, columns, features=["month", "class"])
    kinds = {study.geometry(layer, name).kind for layer in layers for name in columns}
    return NOISE, " and ".join(sorted(kinds - {"not found"})) or NOISE


NOISE = "no shape in the table"
CASES = {
    **{name: (planted(name), 30) for name in SHAPES},
    "line with many zeros": (
        continuous(
            "line",
            lambda rng, rows: (rng.random(rows) < 0.4) * rng.exponential(10, rows),
            lambda values: values[:, None],
        ),
        30,
    ),
    "unevenly sampled circle": (
        continuous("loop", lambda rng, rows: rng.vonmises(0, 1.5, rows) / (2 * np.pi) % 1, circle),
        30,
    ),
    "helix over 5,000 numbers": (
        continuous(
            "helix",
            lambda rng, rows: rng.integers(5000, size=rows),
            lambda values: np.column_stack([circle(values / 10), values / 1500]),
        ),
        10,
    ),
    "sheet": (pair("sheet", _map), 30),
    "one mix of a pair": (pair(NO_ORDER, _one_mix), 30),
    "a pair in a few countries": (pair(NO_ORDER, _countries), 30),
    "a table for each of a pair": (pair(NO_ORDER, _two_tables), 30),
    "only a correlate": (only_a_correlate, 60),
    "shuffled values": (shuffled, 150),
    "random words as classes": (random_words, 100),
    "whole tables of noise": (noise_table, 100),
}
