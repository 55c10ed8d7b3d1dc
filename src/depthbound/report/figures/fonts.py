"""A font for every character of users' text, and a small one for ours."""

import os
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from noto_cjk_sans_jp_regular import FONT_PATH as CJK
from platformdirs import user_cache_path

WHOLE = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
USUAL = frozenset([*map(chr, range(32, 127)), *"\n²·×÷–−…√∞≥βγδεπρσᵏ₂"])


def _write_small(target: Path) -> None:
    from fontTools import subset

    options = subset.Options(layout_features=[], hinting=False, glyph_names=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(USUAL))
    target.parent.mkdir(parents=True, exist_ok=True)
    with subset.load_font(WHOLE, options) as font:
        subsetter.subset(font)
        for record in font["name"].names:  # or it would stand in for the whole one
            record.string = record.toUnicode().replace("DejaVu", "depthboundDejaVu")
        with tempfile.NamedTemporaryFile(dir=target.parent, delete=False) as file:
            font.save(file)
    os.replace(file.name, target)  # noqa: PTH105


@cache
def _family(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name


@cache
def usual_family() -> str:
    """A PDF embeds part of its font. Cutting that from the whole one costs more than drawing."""
    path = user_cache_path("depthbound") / f"small-font-{matplotlib.__version__}-{len(USUAL)}.ttf"
    with suppress(OSError):  # a read-only home
        if not path.exists():
            _write_small(path)
        return _family(str(path))
    return "DejaVu Sans"


@cache
def _characters(path: str) -> frozenset[int]:
    """Those of an upright font of normal weight."""
    with suppress(OSError, RuntimeError):  # such as a font of bitmaps
        font = font_manager.get_font(path)
        entry = font_manager.ttfFontProperty(font)
        if (entry.style, entry.weight) == ("normal", 400) and "LastResort" not in path:
            return frozenset(font.get_charmap())
    return frozenset()


def _fonts() -> Iterator[str]:
    yield from (str(WHOLE), str(CJK))
    yield from sorted(font_manager.findSystemFonts(str(WHOLE.parent)))
    yield from sorted(font_manager.findSystemFonts())


@cache
def _family_with(character: str) -> str | None:
    found = next((path for path in _fonts() if ord(character) in _characters(path)), None)
    return found and _family(found)


def drawable(text: str) -> str:
    """A character that no font here has is spelt by its code, and not drawn as a box."""
    return "".join(c if c in USUAL or _family_with(c) else f"‹U+{ord(c):04X}›" for c in text)


def display_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def assign_fonts(figure: Figure) -> bool:
    """Return whether some text needs the East Asian font."""
    used = set()
    for text in figure.findobj(Text):
        if unusual := sorted(set(text.get_text()) - USUAL):
            families = [_family(str(WHOLE)), *filter(None, map(_family_with, unusual))]
            text.set_fontfamily(list(dict.fromkeys(families)))
            used.update(families)
    return _family(str(CJK)) in used
