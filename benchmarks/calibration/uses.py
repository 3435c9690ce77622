"""Models that use a feature or a shape, or only seem to. Each case gives (truth, verdict)."""

from types import SimpleNamespace

import numpy as np
import torch

import foldviz
from benchmarks.calibration.audits import some_rows
from benchmarks.calibration.backgrounds import BACKGROUNDS
from foldviz.core.errors import InputError

# The truths about a shape.
READ = "read"
PARTLY_READ = "a third read"
UNREAD = "unread"


class Reader(torch.nn.Module):
    def __init__(self, axes, read):
        super().__init__()
        self.axes, self.read = torch.tensor(axes, dtype=torch.float32), read

    def forward(self, x):
        return self.read(*(x @ self.axes).T)[:, None]


def _case(truth, read, folded=False):
    """The layer holds the feature, a shortcut that agrees with it on 70 to 95% of rows, and an
    unrelated bit. Only the feature has a label."""

    def case(seed):
        rng = np.random.default_rng(seed)
        layer, _ = some_rows(rng, BACKGROUNDS[seed % 5], 2000)
        count, width = layer.shape
        feature, other = rng.choice([-1.0, 1.0], (2, count))
        shortcut = feature * np.where(rng.random(count) < rng.uniform(0.7, 0.95), 1, -1)
        if seed % 2:  # a graded shortcut
            shortcut = 0.7 * feature + rng.uniform(0.4, 0.9) * rng.standard_normal(count)
        shortcut = 0.3 * shortcut + rng.standard_normal(count) if folded else shortcut
        stored = (feature < 0) * 2 * rng.choice([-1, 1], count) if folded else feature
        points = np.column_stack([stored, shortcut, other]) + 0.2 * rng.standard_normal((count, 3))
        axes, scale = (
            np.linalg.qr(rng.standard_normal((width, 3)))[0],
            np.sqrt(0.02 * layer.var(0).sum()),
        )
        layer = (layer + (scale * points - layer @ axes) @ axes.T).astype(np.float32)
        model = torch.nn.Sequential(Reader(axes / scale, read))
        return truth, foldviz.from_module(model, layer, {"y": feature > 0}).use(
            "input", "y"
        ).verdict

    return case


def _circle(turns):
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def _standard(points):
    points = points.reshape(len(points), -1) - points.mean(0)
    return points / np.sqrt(points.var(0).sum())


# From places between 0 and 1, to points.
_SHAPES = (
    lambda places: places,
    _circle,
    lambda places: _circle(0.6 * places),
    lambda places: np.hstack([_circle(places), 0.6 * _circle(2 * places)]),
)


class Table:
    """A variable with unequal rows for its values, on a real background. In a third of the tables,
    rows come in groups that share their value and whatever goes with it."""

    def __init__(self, seed, counts=(7, 12, 24, 50)):
        self.rng = rng = np.random.default_rng(seed)
        background = BACKGROUNDS[seed % 5]()
        self.layer = background[rng.permutation(len(background))[: rng.choice([600, 1200, 2000])]]
        self.groups = np.arange(len(self.layer)) // rng.choice([1, 1, 4])
        self.count = rng.choice(counts)
        shares = rng.dirichlet(np.full(self.count, 4))
        self.values = rng.choice(self.count, len(self.layer), p=shares)[self.groups]
        self.points = _standard(_SHAPES[rng.integers(4)](np.arange(self.count) / self.count))
        self.own = self.points[self.values]
        self.labels = {"v": self.values}

    def noise(self, width):
        return self.rng.standard_normal((len(self.layer), width))[self.groups] / np.sqrt(width)

    def correlate(self):
        agreement = self.rng.uniform(0.4, 0.9)
        return agreement * self.own + np.sqrt(1 - agreement**2) * self.noise(self.own.shape[1])

    def head(self):
        """Half are classifiers of the value, and half give the point that they read."""
        if self.rng.random() < 0.5:
            return lambda point: point
        points = torch.tensor(self.points, dtype=torch.float32)
        return lambda point: 8 * point @ points.T - 4 * points.square().sum(1)

    def verdict(self, read, bypass=None, **parts):
        """Each part gets directions of its own, where the background is turned down but stays."""
        rng = self.rng
        width = self.layer.shape[1]
        sizes = [part.shape[1] for part in parts.values()]
        axes = np.linalg.qr(rng.standard_normal((width, sum(sizes))))[0]
        scale = np.sqrt(rng.uniform(0.05, 0.3) * self.layer.var(0).sum())
        scales = scale * np.repeat([1, *2.5 ** rng.uniform(-1, 1, len(sizes) - 1)], sizes)
        centred = self.layer - self.layer.mean(0)
        planted = scales * np.hstack([*parts.values()]) - rng.uniform(0, 0.8) * centred @ axes
        layer = centred + planted @ axes.T
        model = PartReader(axes / scales, dict(zip(parts, sizes, strict=True)), read)
        inputs = np.hstack([layer, self.own if bypass is None else bypass]).astype(np.float32)
        study = foldviz.from_module(model, inputs, self.labels, layers=["layer"], group=self.groups)
        try:
            return study.shape_use("layer", "v").verdict
        except InputError:
            return "no shape"


class PartReader(torch.nn.Module):
    """Reads the named parts of its layer, and a `bypass` of inputs that go round it."""

    def __init__(self, axes, sizes, read):
        super().__init__()
        self.layer = torch.nn.Identity()
        self.axes = torch.tensor(axes, dtype=torch.float32)
        self.sizes = sizes
        self.read = read

    def forward(self, x):
        width = len(self.axes)
        parts = (self.layer(x[:, :width]) @ self.axes).split([*self.sizes.values()], 1)
        named = dict(zip(self.sizes, parts, strict=True))
        return self.read(SimpleNamespace(**named, bypass=x[:, width:]))


def _with_correlate(truth, read, is_labelled):
    def case(seed):
        table = Table(seed)
        head = table.head()
        correlate = table.correlate()
        if is_labelled:
            table.labels |= {f"other{at}": column for at, column in enumerate(correlate.T)}
        verdict = table.verdict(lambda parts: head(read(parts)), own=table.own, other=correlate)
        return truth, verdict

    return case


def _with_other_inputs(truth, read, labelled=0):
    def case(seed):
        table = Table(seed)
        others = 8**0.5 * table.noise(8)
        table.labels |= {f"other{at}": others[:, at] for at in range(labelled)}
        return truth, table.verdict(read, own=table.own, other=others / 8**0.5)

    return case


def _with_copy(truth, read):
    """Beside the shape lies a one-hot copy of the value. `read` also gets a random table."""

    def case(seed):
        table = Table(seed, (7, 12, 24))
        head = table.head()
        copy = np.eye(table.count)[table.values]
        lookup = torch.tensor(table.rng.standard_normal((table.count, 3)), dtype=torch.float32)
        verdict = table.verdict(lambda parts: read(parts, head, lookup), own=table.own, copy=copy)
        return truth, verdict

    return case


def _with_bypass(truth, share):
    """That share of the point comes from the layer, and the rest goes round it."""

    def case(seed):
        table = Table(seed)
        head = table.head()
        return truth, table.verdict(
            lambda parts: head(share * parts.own + (1 - share) * parts.bypass), own=table.own
        )

    return case


def _adder(is_labelled):
    def case(seed):
        table = Table(seed, (7, 12, 24))
        turns = np.arange(table.count) / table.count
        circle = torch.tensor(_circle(turns), dtype=torch.float32)
        steps = table.rng.integers(table.count, size=len(table.values))
        if is_labelled:
            table.labels |= {"step": steps, "sum": (table.values + steps) % table.count}

        def add(parts):
            turned = torch.view_as_complex(parts.own.contiguous())
            turned = turned * torch.view_as_complex(parts.step.contiguous())
            return 10 * torch.view_as_real(turned) @ circle.T

        own, step = (_circle(turns[codes]) for codes in (table.values, steps))
        return READ, table.verdict(add, own=own, step=step)

    return case


def _classes(seed):
    table = Table(seed, (7, 12))
    table.labels["v"] = np.array([f"class {chr(97 + value)}" for value in table.values])
    return READ, table.verdict(lambda parts: 8 * parts.own, own=np.eye(table.count)[table.values])


def _class_that_goes_with_it(is_labelled):
    """The model reads which of three sources a row is from, and each favours some of the values."""

    def case(seed):
        table = Table(seed)
        sources = (3 * table.values / table.count + 0.7 * table.noise(1)[:, 0]).clip(0, 2.5) // 1
        if is_labelled:
            table.labels["source"] = np.array(["news", "blog", "book"])[sources.astype(int)]
        source = np.eye(3)[sources.astype(int)]
        return UNREAD, table.verdict(lambda parts: 5 * parts.source, own=table.own, source=source)

    return case


def _with_season(truth, read):
    """Beside the shape lies a labelled class that the value fixes, as a month does its season."""

    def case(seed):
        table = Table(seed)
        table.labels["season"] = seasons = 3 * table.values // table.count
        return truth, table.verdict(read, own=table.own, season=np.eye(3)[seasons])

    return case


def _sum(points):
    return points.sum(1, keepdim=True)


_SHAPE_CASES = {
    "reads the shape": _with_bypass(READ, 1),
    "reads it among other inputs": _with_other_inputs(READ, lambda x: x.own[:, :1] + _sum(x.other)),
    "the same, two of them labelled": _with_other_inputs(
        READ, lambda x: x.own[:, :1] + _sum(x.other), 2
    ),
    "reads it, beside a labelled correlate": _with_correlate(READ, lambda x: x.own, True),
    "reads it, beside an unlabelled one": _with_correlate(READ, lambda x: x.own, False),
    "reads it and a correlate": _with_correlate(READ, lambda x: x.own + 0.5 * x.other, False),
    "reads it, beside a one-hot copy": _with_copy(READ, lambda x, head, _: head(x.own)),
    "reads it, beside its season": _with_season(READ, lambda x: x.own),
    "adds a labelled step to it": _adder(True),
    "adds an unlabelled step to it": _adder(False),
    "reads classes in no order": _classes,
    "gets two thirds another way": _with_bypass(PARTLY_READ, 1 / 3),
    "gets all of it another way": _with_bypass(UNREAD, 0),
    "the same, and reads other inputs": _with_other_inputs(
        UNREAD, lambda x: x.bypass[:, :1] + _sum(x.other)
    ),
    "reads only other inputs": _with_other_inputs(UNREAD, lambda x: _sum(x.other)),
    "reads a labelled correlate": _with_correlate(UNREAD, lambda x: x.other, True),
    "reads an unlabelled correlate": _with_correlate(UNREAD, lambda x: x.other, False),
    "reads a labelled class that goes with it": _class_that_goes_with_it(True),
    "reads an unlabelled class that does": _class_that_goes_with_it(False),
    "reads only its season": _with_season(UNREAD, lambda x: 5 * x.season),
    "reads a one-hot copy": _with_copy(UNREAD, lambda x, *_: 8 * x.copy),
    "looks the copy up in a table": _with_copy(UNREAD, lambda x, _, lookup: x.copy @ lookup),
}

CASES = {
    "reads it": (_case("used", lambda own, shortcut, other: 4 * own), 15),
    "reads it and more": (
        _case("used", lambda own, shortcut, other: 3 * own + 2 * other + shortcut),
        15,
    ),
    "reads its fold": (_case("used", lambda own, shortcut, other: 4 - 4 * own.abs(), True), 10),
    "reads the shortcut": (_case("unused", lambda own, shortcut, other: 4 * shortcut), 40),
    "reads it, not the fold": (
        _case("unused", lambda own, shortcut, other: 4 * shortcut, True),
        10,
    ),
    "reads another": (_case("unused", lambda own, shortcut, other: 4 * other), 10),
    **{name: (case, 30) for name, case in _SHAPE_CASES.items()},
}
