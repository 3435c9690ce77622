"""Finding an installed font for each letter of a figure, or saying that there is none."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

# In order of preference. Any other installed font is used for the letters that these lack.
_WIDER_SCRIPTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Hiragino Sans",
    "Microsoft YaHei",
    "Yu Gothic",
    "Malgun Gothic",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
    "Noto Sans",
)
_MOST_NAMED = 5  # missing letters in a notice: enough to tell which script needs a font


class MissingFontWarning(UserWarning):
    """A figure was written, but shows boxes in place of some letters."""


@cache
def usual_fonts() -> list[str]:
    from matplotlib.font_manager import fontManager

    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDER_SCRIPTS if name in installed)]


def cover_letters(figure: Any) -> frozenset[str]:
    """Give the figure's texts the fonts that they need. Returns the letters that none has."""
    texts = [text for text in _texts_in(figure) if not text.get_text().isascii()]
    letters = {letter for text in texts for letter in text.get_text() if not letter.isascii()}
    fonts = {letter: _font_for(letter) for letter in sorted(letters) if letter.isprintable()}
    families = list(dict.fromkeys([*usual_fonts(), *filter(None, fonts.values())]))
    for text in texts:
        text.set_fontfamily(families)
    return frozenset(letter for letter, font in fonts.items() if font is None)


def _texts_in(artist: Any) -> Iterator[Any]:
    """`findobj` would also make the ticks of axes that are switched off, which is slow."""
    from matplotlib.axis import Axis
    from matplotlib.text import Text

    if isinstance(artist, Text):
        yield artist
    if not isinstance(artist, Axis) or getattr(artist.axes, "axison", True):
        for child in artist.get_children():
            yield from _texts_in(child)


def font_notice(letters: Collection[str]) -> str | None:
    """What to tell the user about letters that were drawn as boxes, if any were."""
    if not letters:
        return None
    named = [f"{letter} (U+{ord(letter):04X})" for letter in sorted(letters)[:_MOST_NAMED]]
    more = f" and {len(letters) - len(named)} more" if len(letters) > len(named) else ""
    return (
        f"No installed font can draw {', '.join(named)}{more}, so labels show boxes there. "
        "Install a font for that script, such as one of the Noto fonts, and start foldviz again. "
        "A figure exported as SVG keeps the text."
    )


@cache
def _font_for(letter: str) -> str | None:
    usual = next((name for name in usual_fonts() if _draws(name, letter)), None)
    return usual or next((name for name in _all_fonts() if _draws(name, letter)), None)


def _draws(family: str, letter: str) -> bool:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    with suppress(Exception):  # a font that is damaged, or holds only bitmaps
        file = findfont(FontProperties(family=[family]), fallback_to_default=False)
        return bool(get_font(file).get_char_index(ord(letter)))
    return False


@cache
def _all_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts, fontManager

    # matplotlib lists the fonts only once, so it misses those that were installed since.
    for file in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(Exception):
            fontManager.addfont(file)
    names = {font.name for font in fontManager.ttflist}
    # A Last Resort font has a box for every letter.
    return sorted(name for name in names if "lastresort" not in name.replace(" ", "").lower())
