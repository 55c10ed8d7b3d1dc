"""A table as text for people and for programs. Users' names stay text in every format."""

import json
import re
from math import isinf, isnan
from typing import Any

import pandas as pd

from depthbound.training.solution import Status

NOT_REACHED = "not reached"

# Results that are NaN when a net misses a premise; any other NaN does not apply.
_REACHABLE = re.compile(r"(paper_|ours_)?bound_.*|depth_(witness|accurate)")
_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        **{sign: "{" + sign + "}" for sign in "[]*"},  # these could continue the \\ before them
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "–": "--",
        "×": r"$\times$",
        "∞": r"$\infty$",
        "β": r"$\beta$",
        "ρ": r"$\rho$",
        "ε": r"$\varepsilon$",
    }
)


def number(value: float, digits: int = 4) -> str:
    if isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e10 else f"{value:.{digits}g}"


def cell(value: Any, missing: str = "–") -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return missing if value is None or isnan(value) else number(value)


def as_text(frame: pd.DataFrame) -> list[list[str]]:
    """The rows, rounded for reading."""
    failed = frame["status"] == Status.FAILED if "status" in frame else [False] * len(frame)
    chosen = frame["depth_chosen"].notna() if "depth_chosen" in frame else None
    columns = []
    for name, values in frame.items():
        missing = NOT_REACHED if _REACHABLE.fullmatch(name) else "–"
        # Where answers of both kinds share a table, each kind's columns skip the other's rows.
        skipped = failed if chosen is None else chosen != (name == "bound_transfer_mean")
        columns.append([cell(v, "–" if s else missing) for v, s in zip(values.tolist(), skipped)])
    return [list(row) for row in zip(*columns)]


def is_numeric(frame: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def markdown(frame: pd.DataFrame, headings: list[str], caption: str) -> str:
    special = re.compile(r"[\\`*_<>&|\[\]$~]")

    def line(cells: list[str]) -> str:
        return special.sub(r"\\\g<0>", "| " + "\0".join(cells) + " ")[1:].replace("\0", " | ") + "|"

    rule = "|" + "".join("--:|" if numeric else ":--|" for numeric in is_numeric(frame))
    return "\n".join([caption, "", line(headings), rule, *map(line, as_text(frame)), ""])


def latex(frame: pd.DataFrame, headings: list[str], caption: str) -> str:
    """A tabular that needs the booktabs package."""

    def line(cells: list[str]) -> str:
        return " & ".join(text.translate(_LATEX) for text in cells) + r" \\"

    alignment = "".join("r" if numeric else "l" for numeric in is_numeric(frame))
    top = [
        f"% {caption}",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(headings),
        r"\midrule",
    ]
    return "\n".join([*top, *map(line, as_text(frame)), r"\bottomrule", r"\end{tabular}", ""])


def plain(frame: pd.DataFrame) -> str:
    rows = [list(frame.columns), *as_text(frame)]
    specs = [
        f"{'>' if numeric else '<'}{max(map(len, column))}"
        for numeric, column in zip(is_numeric(frame), zip(*rows))
    ]
    return "".join("  ".join(map(format, row, specs)).rstrip() + "\n" for row in rows)


def _defused(text: Any) -> Any:
    """A leading quote keeps a spreadsheet from running the cell as a formula."""
    is_formula = (
        isinstance(text, str)
        and re.match(r"\s*[=+\-@]", text)
        and not re.fullmatch(r"[+-]\d+\.?\d*", text)
    )
    return f"'{text}" if is_formula else text


def csv(frame: pd.DataFrame) -> str:
    """Every digit, and an empty cell for NaN."""
    texts = {
        name: frame[name].map(_defused)
        for name, numeric in zip(frame, is_numeric(frame))
        if not numeric
    }
    return frame.assign(**texts).rename(columns=_defused).to_csv(index=False, lineterminator="\n")


def json_rows(frame: pd.DataFrame) -> str:
    """JSON has no such numbers, so NaN becomes null and infinity the text "inf"."""

    def valid(value: Any) -> Any:
        if not isinstance(value, float):
            return value
        return None if isnan(value) else str(value) if isinf(value) else value

    names = list(frame.columns)
    rows = (dict(zip(names, map(valid, row))) for row in frame.itertuples(index=False, name=None))
    return "[\n" + ",\n".join(json.dumps(row, allow_nan=False) for row in rows) + "\n]\n"
