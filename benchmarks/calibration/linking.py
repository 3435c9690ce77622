"""Two clouds of points, which may or may not be linked loops."""

from foldviz.numerics.linking import measure_link
from tests.planting import two_clouds


def _case(name):
    def case(seed):
        cloud = two_clouds(name, seed, (400, 1500, 5000)[seed % 3], (0, 0.05, 0.1, 0.2)[seed % 4])
        number = measure_link(*cloud).number
        return name if isinstance(
            name, int
        ) else "declined", "declined" if number is None else number

    return case


CASES = {
    name: (_case(name), 24)
    for name in (0, 1, 2, 3, 4, "blobs", "arcs", "shells", "touching", "shuffled")
}
