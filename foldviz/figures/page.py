"""The size and finish of an exported figure."""

from dataclasses import dataclass

from foldviz.errors import InputError, unknown

# Width and height in inches, and the size of text in points.
PRESETS = {
    "two-column": (7.0, 4.4, 8.5),
    "one-column": (3.4, 3.3, 6.5),
    "slide": (10.0, 5.625, 12.0),
}
_MOST_PIXELS = 16_000


@dataclass(frozen=True)
class Page:
    """`size` is in pixels. Text and points keep their proportion to it, whatever the `dpi`."""

    preset: str = "two-column"
    size: tuple[int, int] | None = None
    dpi: int = 200
    transparent: bool = False
    caption: bool = True

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise unknown("preset", self.preset, PRESETS)
        if self.dpi < 20 or not all(100 <= side <= _MOST_PIXELS for side in self.pixels):
            raise InputError(
                f"A figure's sides run from 100 to {_MOST_PIXELS:,} pixels, at 20 DPI or more."
            )

    @property
    def pixels(self) -> tuple[int, int]:
        width, height, _ = PRESETS[self.preset]
        return self.size or (round(width * self.dpi), round(height * self.dpi))

    @property
    def font_size(self) -> float:
        width, height, points = PRESETS[self.preset]
        return points * min(self.pixels[0] / width, self.pixels[1] / height) / self.dpi

    def arguments(self) -> list[str]:
        words = [
            f"--{name}={getattr(self, name)}"
            for name in ("preset", "dpi")
            if getattr(self, name) != getattr(Page, name)
        ]
        words += ["--size={}x{}".format(*self.size)] if self.size else []
        return words + ["--transparent"] * self.transparent + ["--no-caption"] * (not self.caption)
