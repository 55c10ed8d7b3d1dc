"""A font for every character of users' text, and a small one for ours."""

import os
import tempfile
import unicodedata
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
SMALL_NAME = "depthbound DejaVu Sans"
USUAL = frozenset([*map(chr, range(32, 127)), *"\n²·×÷–−…√∞≥βγδεπρσᵏ₂"])


def _write_small(target: Path) -> None:
    from fontTools import subset

    options = subset.Options(layout_features=[], hinting=False, glyph_names=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    font, subsetter = subset.load_font(WHOLE, options), subset.Subsetter(options)
    subsetter.populate(text="".join(USUAL))
    subsetter.subset(font)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=target.parent, delete=False) as file:
        font.save(file)
    os.replace(file.name, target)  # noqa: PTH105


def _family(path: object, name: str) -> str:
    entry = font_manager.FontEntry(fname=str(path), name=name, size="scalable")
    font_manager.fontManager.ttflist.append(entry)
    return name


@cache
def usual_family() -> str:
    """A PDF embeds part of its font. Cutting that from the whole one costs more than drawing."""
    path = user_cache_path("depthbound") / f"font-{matplotlib.__version__}-{len(USUAL)}.ttf"
    with suppress(OSError):  # a read-only home
        if not path.exists():
            _write_small(path)
        return _family(path, SMALL_NAME)
    return "DejaVu Sans"


@cache
def _characters(path: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # such as a font of bitmaps
        return frozenset(font_manager.get_font(path).get_charmap())
    return frozenset()


@cache
def _family_with(character: str) -> str | None:
    installed = [
        font.fname
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400) and "LastResort" not in font.fname
    ]
    paths = [str(WHOLE), str(CJK), *sorted(installed)]
    found = next((path for path in paths if ord(character) in _characters(path)), None)
    return found and _named(found)


@cache
def _named(path: str) -> str:
    return _family(path, f"depthbound {path}")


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
            families = [_named(str(WHOLE)), *filter(None, map(_family_with, unusual))]
            text.set_fontfamily(list(dict.fromkeys(families)))
            used.update(families)
    return _named(str(CJK)) in used
