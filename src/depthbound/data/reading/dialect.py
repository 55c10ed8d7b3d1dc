"""How a user's file is written, and how its text is compared."""

import re
import unicodedata
from typing import NamedTuple

MISSING = ("NA", "N/A", "#N/A", "NaN", "null", "?")
ERRORS = "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"  # a spreadsheet's
BOOLEANS = {"true": "1", "false": "0"}
NUMBER = r"[+\-−]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+\-−]?[0-9]+)?"


class Dialect(NamedTuple):
    """How a file is written. A field that is None is detected, or has its usual value."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    missing: list[str] | None = None
    sheet: str | None = None


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def column_key(name: str) -> str:
    """Equal for headers that differ only in letter case, spaces or underscores."""
    return re.sub(r"[\s_]+", "", tidy(name)).casefold()


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text.strip()) is not None


def rough_number(text: str) -> float:
    """Its value with either decimal mark. Reading a column of features takes more care."""
    return float(text.replace(",", ".").replace("−", "-"))


def loose(text: str) -> str:
    """A form of the text that is equal for `Oak`, `oak.` and `ｏａｋ`."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")
