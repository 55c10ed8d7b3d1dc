"""A table as text for people and for programs. Users' names stay text in every format."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from math import isinf, isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from depthbound.training.solution import Status

NOT_REACHED, ABSENT = "not reached", "–"

# Results that are NaN when a net misses a premise; any other NaN does not apply.
_REACHABLE = re.compile(r"(paper_|ours_)?bound_.*|depth_(witness|accurate)|largest_depth")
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
        "÷": r"$\div$",
        "₂": "$_2$",
        "β": r"$\beta$",
        "ρ": r"$\rho$",
        "ε": r"$\varepsilon$",
    }
)


def number(value: float, digits: int = 4) -> str:
    if isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e10 else f"{value:z.{digits}g}"


def cell(value: Any) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    return ABSENT if value is None or isnan(value) else number(value)


def _floor(depth: float) -> str:
    return "impossible" if isinf(depth) else number(depth)


class Column(NamedTuple):
    """Each distinct value is spelt once, since a sweep repeats most of them."""

    texts: list[str]
    codes: np.ndarray  # for each row, its place in `texts`

    def cells(self, spell: Callable[[str], str] = str) -> list[str]:
        return np.array(list(map(spell, self.texts)), object)[self.codes].tolist()


def columns_of(frame: pd.DataFrame, failed: pd.Series | None = None) -> list[Column]:
    """Rounded for reading, in the order of their values, with those that are missing last."""
    if failed is None:
        failed = frame.get("status", pd.Series("", frame.index)) == Status.FAILED
    chosen, columns = frame["depth_chosen"].notna() if "depth_chosen" in frame else None, []
    for name, values in frame.items():
        codes, distinct = pd.factorize(values, sort=True)
        # Where answers of both kinds share a table, each kind's columns skip the other's rows.
        skipped = failed if chosen is None else failed | (chosen != (name == "bound_transfer_mean"))
        is_absent = skipped.to_numpy() | (not _REACHABLE.fullmatch(name))
        spell: Callable = number if distinct.dtype == float else cell
        spell = _floor if name.startswith("depth_floor") else spell
        texts = [*map(spell, distinct.tolist()), NOT_REACHED, ABSENT]
        columns.append(Column(texts, np.where(codes < 0, len(distinct) + is_absent, codes)))
    return columns


def as_text(frame: pd.DataFrame, failed: pd.Series | None = None) -> list[list[str]]:
    return list(map(list, zip(*(column.cells() for column in columns_of(frame, failed)))))


def is_numeric(frame: pd.DataFrame) -> list[bool]:
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def _rows(frame: pd.DataFrame, columns: list[Column], escaped: Callable[[str], str]) -> Iterator:
    """The cells as escaped text. A number needs no escape, unless it is infinite or missing."""

    def of_number(text: str) -> str:
        return text if text[-1].isdigit() else escaped(text)

    kinds = zip(columns, is_numeric(frame))
    return zip(*(column.cells(of_number if numeric else escaped) for column, numeric in kinds))


def markdown(frame: pd.DataFrame, columns: list[Column], headings: list[str], caption: str) -> str:
    escaped = partial(re.compile(r"[\\`*_<>&|\[\]$~]").sub, r"\\\g<0>")
    rows = [map(escaped, headings), *_rows(frame, columns, escaped)]
    head, *lines = (f"| {' | '.join(cells)} |" for cells in rows)
    rule = "|" + "".join("--:|" if numeric else ":--|" for numeric in is_numeric(frame))
    return "\n".join([caption, "", head, rule, *lines, ""])


def latex(frame: pd.DataFrame, columns: list[Column], headings: list[str], caption: str) -> str:
    """A tabular that needs the booktabs package."""

    def escaped(text: str) -> str:
        return text.translate(_LATEX).replace("N̂", r"$\hat N$")

    rows = [map(escaped, headings), *_rows(frame, columns, escaped)]
    head, *lines = (" & ".join(cells) + r" \\" for cells in rows)
    alignment = "".join("r" if numeric else "l" for numeric in is_numeric(frame))
    top = [f"% {caption}", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule"]
    return "\n".join([*top, *lines, r"\bottomrule", r"\end{tabular}", ""])


def plain(frame: pd.DataFrame, failed: pd.Series | None = None) -> str:
    rows = [list(frame.columns), *as_text(frame, failed)]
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
        name: frame[name].map({text: _defused(text) for text in frame[name].unique()})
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
