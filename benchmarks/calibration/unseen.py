"""Awkward tables with a known shape, written from the user guide without sight of the method.

Each case takes a seed and returns the true kind and the kind that foldviz said.
"""

import calendar

import numpy as np

import foldviz

from .backgrounds import BACKGROUNDS, WORDS, gpt2_words, minilm_words

NO_ORDER = "no order"
MONTHS = np.array(calendar.month_name[1:])


def background(rng, seed, rows):
    """Random rows of real activations. The seed chooses the source."""
    source = BACKGROUNDS[seed % len(BACKGROUNDS)]()
    return source[rng.choice(len(source), rows, replace=False)]


def word_background(seed, words, templates):
    """The real activations of these words in these templates."""
    return (minilm_words, gpt2_words)[seed % 2]()[templates * WORDS + words]


def plant(rng, layer, coordinates, share):
    """Add the coordinates along random orthogonal directions, as this share of the variance."""
    points = np.reshape(coordinates, (len(layer), -1)).astype(float)
    points -= points.mean(0)
    axes = np.linalg.qr(rng.standard_normal((layer.shape[1], points.shape[1])))[0]
    scale = np.sqrt(share / (1 - share) * layer.var(0).sum() / points.var(0).sum())
    return (layer + scale * points @ axes.T).astype(np.float32)


def draw(rng, weights, rows):
    """Indices, as often as their weights."""
    return rng.choice(len(weights), rows, p=np.divide(weights, np.sum(weights)))


def circle(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def lookup(rng, index, width=24):
    """An unrelated random point for each index."""
    return rng.standard_normal((index.max() + 1, width))[index]


def said(layer, columns, variable="v", **options):
    study = foldviz.from_arrays({"layer": layer}, columns, **options)
    kind = study.geometry("layer", variable).kind
    return NO_ORDER if kind in ("clusters", "not found") else kind


def revenues(seed):
    """Revenues over many powers of ten, one row each, lie on a line by their logarithm."""
    rng = np.random.default_rng(seed)
    revenue = np.exp(rng.normal(15, 2.5, 600)).round(2)
    layer = plant(rng, background(rng, seed, 600), np.log(revenue), 0.12)
    return "line", said(layer, {"v": revenue})


def two_eras(seed):
    """Years lie on a line, but twenty are missing and the later era has four times the rows."""
    rng = np.random.default_rng(seed)
    years = np.r_[1950:1975, 1995:2020]
    year = years[draw(rng, np.where(years < 1980, 1, 4), 1200)]
    return "line", said(plant(rng, background(rng, seed, 1200), year, 0.15), {"v": year})


def dose_by_site(seed):
    """Dose is a line within each site, but sites use different doses and have their own offsets."""
    rng = np.random.default_rng(seed)
    site = rng.integers(4, size=1200)
    dose = 2.5 * (3 * site + rng.integers(8, size=1200))
    layer = plant(rng, background(rng, seed, 1200), dose, 0.12)
    layer = plant(rng, layer, lookup(rng, site), 0.2)
    return "line", said(layer, {"v": dose, "site": np.array(list("ABCD"))[site]})


def months_on_a_line(seed):
    """Named months lie on a line, whose length differs between templates."""
    rng = np.random.default_rng(seed)
    month, template = rng.integers(12, size=900), rng.integers(5, size=900)
    layer = word_background(seed, rng.choice(WORDS, 900, replace=False), template)
    layer = plant(rng, layer, (month - 5.5) * (0.5 + template / 4), 0.1)
    return "line", said(layer, {"v": MONTHS[month], "template": np.array(list("abcde"))[template]})


def star_ratings(seed):
    """Five ratings, most of them 5 or 1, lie on a half circle."""
    rng = np.random.default_rng(seed)
    stars = 1 + draw(rng, [15, 4, 6, 15, 60], 1200)
    layer = plant(rng, background(rng, seed, 1200), circle(stars / 8), 0.15)
    return "curve", said(layer, {"v": stars})


def ages_round_a_corner(seed):
    """Age turns a right angle at 45. Each person is a real word, seen one to five times."""
    rng = np.random.default_rng(seed)
    visits = rng.integers(1, 6, 300)
    person = np.repeat(rng.choice(WORDS, 300, replace=False), visits)
    age = np.repeat(rng.integers(18, 81, 300), visits)
    layer = word_background(seed, person, np.concatenate([np.arange(n) for n in visits]))
    layer = plant(rng, layer, np.column_stack([np.minimum(age, 45), np.maximum(age, 45)]), 0.15)
    return "curve", said(layer, {"v": age, "person": person}, group="person")


def open_clock(seed):
    """Hours are declared a cycle, but cover only three quarters of a ring."""
    rng = np.random.default_rng(seed)
    hour = draw(rng, 1.3 - np.cos(2 * np.pi * (np.arange(24) - 3) / 24), 1000)
    layer = plant(rng, background(rng, seed, 1000), circle(0.75 * hour / 23), 0.12)
    return "curve", said(layer, {"v": hour}, cyclic={"v": 24})


def place_cells(seed):
    """Twelve overlapping bumps tile a track, measured in metres at a scale of microns."""
    rng = np.random.default_rng(seed)
    place = rng.beta(0.7, 0.7, 800)
    bumps = np.exp(-0.5 * ((place[:, None] - np.linspace(0, 1, 12)) / 0.1) ** 2)
    return "curve", said(plant(rng, background(rng, seed, 800), bumps, 0.2), {"v": place * 3e-6})


def mislabelled_months(seed):
    """Months lie on an oval twice as long as wide, and 15% of the labels are random."""
    rng = np.random.default_rng(seed)
    month = draw(rng, rng.uniform(1, 4, 12), 1200)
    layer = plant(rng, background(rng, seed, 1200), circle(month / 12) * [2, 1], 0.15)
    label = np.where(rng.random(1200) < 0.15, rng.integers(12, size=1200), month)
    return "loop", said(layer, {"v": MONTHS[label]})


def signed_bearings(seed):
    """Bearings in radians from -pi to pi, one row each, lie on a saddle-shaped ring."""
    rng = np.random.default_rng(seed)
    bearing = rng.vonmises(1, 0.5, 500)
    ring = np.column_stack([np.cos(bearing), np.sin(bearing), 0.6 * np.cos(2 * bearing)])
    layer = plant(rng, background(rng, seed, 500), ring, 0.12)
    return "loop", said(layer, {"v": bearing}, cyclic={"v": 2 * np.pi})


def weekdays_and_topics(seed):
    """Weekdays lie on a ring, with few weekend rows and a strong topic that follows the day."""
    rng = np.random.default_rng(seed)
    day = draw(rng, [5, 5, 5, 5, 5, 1, 1], 1000)
    topic = np.where(rng.random(1000) < 0.6, np.array([0, 1, 0, 2, 1, 3, 3])[day], -1)
    topic = np.where(topic < 0, rng.integers(4, size=1000), topic)
    layer = plant(rng, background(rng, seed, 1000), circle(day / 7), 0.1)
    layer = plant(rng, layer, lookup(rng, topic), 0.25)
    topics = np.array(["work", "news", "food", "sport"])
    return "loop", said(layer, {"v": np.array(calendar.day_name)[day], "topic": topics[topic]})


def sparse_helix(seed):
    """A helix of period 23.7 is seen at a random half of 200 numbers, one row each."""
    rng = np.random.default_rng(seed)
    number = rng.choice(200, 100, replace=False)
    helix = np.column_stack([circle(number / 23.7), number / 70])
    return "helix", said(plant(rng, background(rng, seed, 100), helix, 0.3), {"v": number})


def seasons_over_years(seed):
    """Unix times over four years wind once a year, and later times are commoner."""
    rng = np.random.default_rng(seed)
    years = 4 * rng.beta(1.6, 1, 900)
    layer = plant(rng, background(rng, seed, 900), np.column_stack([circle(years), years]), 0.15)
    return "helix", said(layer, {"v": (1.6e9 + years * 31_557_600).round()})


def tax_brackets(seed):
    """Skewed incomes, one row each, show only which of four unequal brackets they are in."""
    rng = np.random.default_rng(seed)
    income = np.exp(rng.normal(10.6, 0.7, 800)).round(2)
    bracket = np.digitize(income, [20_000, 50_000, 90_000])
    layer = plant(rng, background(rng, seed, 800), lookup(rng, bracket), 0.15)
    return "steps", said(layer, {"v": income})


def work_shifts(seed):
    """Hours show only their shift, and the night shift runs across midnight."""
    rng = np.random.default_rng(seed)
    hour = draw(rng, rng.uniform(1, 4, 24), 1000)
    shift = (hour + 2) % 24 // 8
    layer = plant(rng, background(rng, seed, 1000), np.eye(3)[shift], 0.12)
    return "steps", said(layer, {"v": hour}, cyclic={"v": 24})


def trading_days(seed):
    """Day numbers without weekends or holidays show only an unrelated point for each weekday."""
    rng = np.random.default_rng(seed)
    days = np.arange(45_000, 45_084)
    day = rng.choice(days[(days % 7 > 1) & (rng.random(84) > 0.08)], 900)
    layer = plant(rng, background(rng, seed, 900), np.eye(7)[day % 7], 0.12)
    return "repeats", said(layer, {"v": day})


def zipf_ranks(seed):
    """Each rank has an unrelated point. Low ranks have more rows and lie further out."""
    rng = np.random.default_rng(seed)
    rank = 1 + draw(rng, 1 / np.arange(1, 41), 1500)
    points = lookup(rng, rank, 48) / rank[:, None] ** 0.4
    return NO_ORDER, said(plant(rng, background(rng, seed, 1500), points, 0.25), {"v": rank})


def dated_books(seed):
    """Each book has its own offset and one year, and its rows are dated within a year of that."""
    rng = np.random.default_rng(seed)
    book = draw(rng, rng.lognormal(0, 0.7, 60), 1200)
    year = rng.integers(1950, 2000, 60)[book] + rng.integers(-1, 2, 1200)
    layer = plant(rng, background(rng, seed, 1200), lookup(rng, book, 48), 0.25)
    return NO_ORDER, said(layer, {"v": year, "book": book}, group="book")


def coastal_towns(seed):
    """Towns in an L-shaped country, seen in up to five templates, lie on a bent map."""
    rng = np.random.default_rng(seed)
    places = rng.random((500, 2))
    places = places[places.min(1) < 0.4][:200]
    visits = rng.integers(1, 6, 200)
    town = np.repeat(rng.choice(WORDS, 200, replace=False), visits)
    north, east = np.repeat(places, visits, axis=0).T
    layer = word_background(seed, town, np.concatenate([np.arange(n) for n in visits]))
    layer = plant(rng, layer, np.column_stack([circle(east / 3) / 2, north]), 0.12)
    columns = {"lat": 35 + 10 * north, "lon": -120 + 25 * east, "town": town}
    return "sheet", said(layer, columns, "lat,lon", pair=[("lat", "lon")], group="town")


def board_squares(seed):
    """Each square of a board has an unrelated point, and central squares have more rows."""
    rng = np.random.default_rng(seed)
    row, column = (draw(rng, [1, 2, 3, 4, 4, 3, 2, 1], 1500) for _ in range(2))
    layer = plant(rng, background(rng, seed, 1500), lookup(rng, 8 * row + column, 48), 0.25)
    columns = {"row": row, "column": column}
    return NO_ORDER, said(layer, columns, "row,column", pair=[("row", "column")])


CASES = {
    "revenues on a log line": (revenues, 10),
    "line across two eras": (two_eras, 10),
    "dose confounded by site": (dose_by_site, 10),
    "months on a line": (months_on_a_line, 10),
    "lopsided star ratings": (star_ratings, 10),
    "ages round a corner": (ages_round_a_corner, 10),
    "clock that does not close": (open_clock, 10),
    "place cells in microns": (place_cells, 10),
    "mislabelled oval of months": (mislabelled_months, 10),
    "signed bearings on a saddle": (signed_bearings, 10),
    "weekdays confounded by topic": (weekdays_and_topics, 10),
    "sparse helix": (sparse_helix, 10),
    "seasons over Unix time": (seasons_over_years, 10),
    "tax brackets": (tax_brackets, 10),
    "shifts across midnight": (work_shifts, 10),
    "trading days": (trading_days, 10),
    "Zipf ranks": (zipf_ranks, 10),
    "books with nearby dates": (dated_books, 10),
    "L-shaped bent map": (coastal_towns, 10),
    "unrelated board squares": (board_squares, 10),
}
