"""Timing, and the table that the benchmarks print."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`target` is the least that `baseline / ours` may be."""

    name: str
    ours: float
    baseline: float
    target: float
    unit: str = "s"
    remark: str = ""

    def __str__(self):
        ratio = self.baseline / self.ours
        verdict = "met" if ratio >= self.target else "MISSED"
        figures = (
            f"{self.ours:.3g} {self.unit} | {self.baseline:.3g} {self.unit} | {ratio:.3g}x | "
            f"{self.target:.2g}x"
        )
        return f"| {self.name} | {figures} | {verdict}{self.remark and '; '}{self.remark} |"


def seconds(work, repeats=1):
    """The median time of `work`, and its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result
