"""The size and finish of an exported figure."""

from dataclasses import dataclass

from foldviz.core.errors import InputError, unknown
from foldviz.core.palette import DARK, LIGHT, Theme

# Width and height in inches, and the size of text in points.
PRESETS = {
    "two-column": (7.0, 4.4, 8.5),
    "one-column": (3.4, 3.3, 6.5),
    "slide": (10.0, 5.625, 12.0),
}
STILL_DPI = 200  # sharp in print and on a dense screen
FILM_DPI = 110  # lower, since every frame must be drawn and stored
LONGEST_TITLE = 200  # characters; a title wraps, and takes its lines from the chart
LONGEST_CAPTION = 600  # characters; a caption does too, but in smaller type
_MOST_PIXELS = 16_000  # along a side; a square bitmap of this size already takes a gigabyte


@dataclass(frozen=True)
class Page:
    """`size` is in pixels. Text and points keep their proportion to it, whatever the `dpi`. A
    `title`, or a `caption` that is text, replaces the figure's own."""

    preset: str = "two-column"
    size: tuple[int, int] | None = None
    dpi: int | None = None
    transparent: bool = False
    caption: bool | str = True
    title: str | None = None
    dark: bool = False
    text_scale: float = 1.0

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise unknown("preset", self.preset, PRESETS)
        if self.resolution < 20 or not all(100 <= side <= _MOST_PIXELS for side in self.pixels):
            raise InputError(
                f"A figure's sides run from 100 to {_MOST_PIXELS:,} pixels, at 20 DPI or more."
            )

        if not 0.5 <= self.text_scale <= 2:
            raise InputError("The text's scale runs from 0.5 to 2.")
        if len(self.title or "") > LONGEST_TITLE or len(str(self.caption)) > LONGEST_CAPTION:
            raise InputError(
                f"A title has at most {LONGEST_TITLE} letters, and a caption {LONGEST_CAPTION}."
            )

    @property
    def resolution(self) -> int:
        return STILL_DPI if self.dpi is None else self.dpi

    @property
    def theme(self) -> Theme:
        return DARK if self.dark else LIGHT

    def texts(self, title: str, caption: str) -> tuple[str, str]:
        """The title and caption to print, given the figure's own."""
        if self.caption is not True:
            caption = self.caption or ""
        return title if self.title is None else self.title, caption

    @property
    def pixels(self) -> tuple[int, int]:
        width, height, _ = PRESETS[self.preset]
        return self.size or (round(width * self.resolution), round(height * self.resolution))

    @property
    def font_size(self) -> float:
        width, height, points = PRESETS[self.preset]
        pixels_per_inch = min(self.pixels[0] / width, self.pixels[1] / height)  # of the preset
        return self.text_scale * points * pixels_per_inch / self.resolution

    def arguments(self) -> list[str]:
        words = [
            f"--{name.replace('_', '-')}={getattr(self, name)}"
            for name in ("preset", "dpi", "title", "text_scale")
            if getattr(self, name) != getattr(Page, name)
        ]
        if self.size:
            words.append("--size={}x{}".format(*self.size))
        if isinstance(self.caption, str):
            words.append(f"--caption={self.caption}")
        flags = {
            "transparent": self.transparent,
            "no-caption": self.caption is False,
            "dark": self.dark,
        }
        return words + [f"--{name}" for name, is_on in flags.items() if is_on]
