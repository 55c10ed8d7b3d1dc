"""A table as the page holds it: its first rows as text, and all of them for search and sorting."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from depthbound.report import markup
from depthbound.report.names import name_of, terms_of
from depthbound.study.case import AXES, Case

SHOWN_ROWS = 100  # at first, since every row costs the browser a layout


class PageTable(NamedTuple):
    caption: str
    anchor: str
    columns: list[dict]
    row_count: int
    terms: dict[str, str]  # those that the page has not explained before

    @property
    def first_rows(self) -> list[tuple[str, ...]]:
        cells = ([each["texts"][i] for i in each["codes"][:SHOWN_ROWS]] for each in self.columns)
        return list(zip(*cells))


def _column(name: str, column: markup.Column, is_numeric: bool) -> dict:
    """Values that are rounded alike share a text. From `present` on, a text is a missing value."""
    codes, texts = pd.factorize(np.array(column.texts[:-2], object))
    codes = np.r_[codes, len(texts), len(texts) + 1]
    is_usual = name in AXES and name not in ("dataset", "samples", "depth")
    return {
        "name": name,
        "heading": name_of(name),
        "texts": [*texts, *column.texts[-2:]],
        "present": len(texts),
        "codes": codes[column.codes].tolist(),
        "numeric": is_numeric,
        "key": name in (*AXES, "case", "class", "paper_table"),
        "usual": markup.cell(Case._field_defaults[name]) if is_usual else None,
    }


def page_table(caption: str, frame: pd.DataFrame, anchor: str, explained: set[str]) -> PageTable:
    """Adds its terms to those that are `explained`."""
    columns = list(map(_column, frame, markup.columns_of(frame), markup.is_numeric(frame)))
    terms = {k: v for name in frame for k, v in terms_of(name).items() if k not in explained}
    explained.update(terms)
    return PageTable(caption, anchor, columns, len(frame), terms)
