"""Cells as numbers or as categories. What cannot be read is added to a list of problems."""

import re
from collections import defaultdict
from collections.abc import Container, Mapping

import numpy as np
import pandas as pd

from depthbound import limits
from depthbound.data.reading.dialect import BOOLEANS, NUMBER, is_number, loose, rough_number, tidy
from depthbound.data.reading.sheets import Sheet

_MAYBE_THOUSANDS = r"[+\-−]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SPACE = "[ \xa0\u202f]"
_REMEDY = (
    "Correct it, add it to 'missing', list the column under 'categories' or 'ignore', or delete "
    "the row if it is a note"
)
SIGNS = "$€£¥₹%"
PADS = "", " ", "  "
EXACT_DIGITS = 16  # characters, from which a double may not tell two codes apart
SHORT_CODE = 2  # characters, up to which letter case tells categories apart


def is_typed(cells: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(cells)


def _are_bare_numbers(cells: pd.Series) -> bool:
    return bool(cells.str.fullmatch(NUMBER).sum() == cells.count())


def undressed(cells: pd.Series) -> tuple[pd.Series, int]:
    """The text without currency signs, percent signs and the like, and what to divide it by.

    Truth values are 1 and 0. A sign goes only if the column has no other, and a % only from all.
    """
    if _are_bare_numbers(cells):
        return cells, 1
    cells = cells.mask((words := cells.str.lower()).isin(BOOLEANS), words.replace(BOOLEANS))
    signs = [sign for sign in SIGNS if cells.str.contains(sign, regex=False).any()]
    if signs == ["%"] and cells.str.endswith("%").sum() < cells.count():
        signs = []
    if len(signs) == 1:
        cells = cells.str.replace(rf"{_SPACE}?[{signs[0]}]{_SPACE}?", "", regex=True)
        if signs[0] in "$£":  # whose users write thousands with commas
            cells = _without_thousands(cells, ",")
    return _without_thousands(cells, f"(?:{_SPACE}|['’])"), 100 if signs == ["%"] else 1


def _grouped(mark: str) -> str:
    return rf"[+\-−]?[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+"


def _without_thousands(cells: pd.Series, mark: str) -> pd.Series:
    is_grouped = cells.str.fullmatch(_grouped(mark) + "(?:[.,][0-9]+)?")
    is_grouped &= ~cells.str.fullmatch(rf"{_grouped(mark)}{mark}(?:[0-9]{{1,2}}|[0-9]{{4,}})")
    return cells.mask(is_grouped, cells[is_grouped].str.replace(mark, "", regex=True))


def rough_numbers(cells: pd.Series) -> pd.Series:
    """NaN where a cell is no number in any spelling. `numbers` takes more care."""
    if is_typed(cells):
        return cells
    if _are_bare_numbers(cells):
        return _floats(cells)
    plain = undressed(cells)[0]
    if (has_both := plain.str.contains(r"[.,].*[.,]")).any():
        ungrouped = _without_thousands(_without_thousands(plain[has_both], ","), "[.]")
        plain = plain.mask(has_both, ungrouped)
    return _floats(plain.where(plain.str.fullmatch(NUMBER)))


def _floats(texts: pd.Series) -> pd.Series:
    plain = texts.str.replace(",", ".").str.replace("−", "-").astype("float64[pyarrow]")
    return pd.Series(plain.to_numpy(float, na_value=np.nan), texts.index)


def as_text(cell: str | float) -> str:
    return tidy(cell) if isinstance(cell, str) else str(cell + 0.0).removesuffix(".0")


def _other(mark: str) -> str:
    return "." if mark == "," else ","


def _decimal_mark(sheet: Sheet, texts: Mapping[int, pd.Series], problems: list[str]) -> str:
    """The decimal mark: one that some number shows to be no thousands mark, or else the usual
    one."""
    usual = "," if sheet.dialect.separator == ";" else "."
    is_bare = {column: cells.str.fullmatch(NUMBER) for column, cells in texts.items()}
    # A proof has two marks, and a bare number has at most one.
    not_bare = [texts[column][~bare] for column, bare in is_bare.items() if not bare.all()]
    for mark in (usual, _other(usual)):  # such as 3,014.50 or 1,000,000
        group = f"[{_other(mark)}]"
        proof = rf"{_grouped(group)}(?:[{mark}][0-9]+|{group}[0-9]{{3}})"
        if any(cells.str.fullmatch(proof).any() for cells in not_bare):
            return mark
    doubtful = []
    for mark in (usual, _other(usual)):
        for column, cells in texts.items():
            marked = cells[is_bare[column] & cells.str.contains(mark, regex=False)]
            if not marked.str.fullmatch(_MAYBE_THOUSANDS).all():
                return mark
            # 1.203 beside 916 is in doubt with either mark.
            if len(marked) and (mark != usual or len(marked) < is_bare[column].sum()):
                doubtful.append((mark, column, marked))
    for _, column, marked in doubtful:
        problems.append(
            f"{sheet.place(marked.index[0], column)}: {marked.iloc[0]!r} may be a decimal or "
            "thousands; set 'decimal', or remove the thousands marks"
        )
    return doubtful[0][0] if doubtful else usual


def numbers(sheet: Sheet, columns: Mapping[int, pd.Series], problems: list[str]) -> dict:
    """Each of these columns' cells as an array, with NaN where there is no value."""

    def report(column: int, faulty: pd.Series, problem: str) -> None:
        if count := faulty.sum():
            row, more = faulty.idxmax(), (f" (and {count - 1:,} more rows)" if count > 1 else "")
            cell = as_text(columns[column][row])
            problems.append(f"{sheet.place(row, column)}{more}: {cell!r} {problem}")

    plain = {column: undressed(cells) for column, cells in columns.items() if not is_typed(cells)}
    texts, known = {column: cells for column, (cells, _) in plain.items()}, len(problems)
    decimal = sheet.dialect.decimal or _decimal_mark(sheet, texts, problems)
    is_settled, values = len(problems) == known, {}
    for column, cells in columns.items():
        if column in texts:
            cells = texts[column]
            if is_settled and cells.str.contains(_other(decimal), regex=False).any():
                cells = _without_thousands(cells, f"[{_other(decimal)}]")
            stray = cells.notna() & ~cells.str.fullmatch(NUMBER)
            report(column, stray, f"is not a number. {_REMEDY}")
            foreign = cells.mask(stray).str.contains(_other(decimal), regex=False)
            report(column, foreign, f"is not a number with decimal mark {decimal!r}")
            cells = _floats(cells.mask(stray)) / plain[column][1]
        values[column] = cells.to_numpy(float, na_value=np.nan) + 0.0  # without negative zeros
        report(column, pd.Series(np.abs(values[column]) > limits.VALUE), "is too large")
    return values


def _category(cell: str | float) -> str:
    """One spelling for `Oak` and `oak`, and for `True`, `1.0` and `1`. But `01` is another code."""
    text = as_text(cell)
    if re.fullmatch(r"-?[0-9]+\.0", text):
        return text.removesuffix(".0")
    return BOOLEANS.get(text.lower()) or (loose(text) if len(text) > SHORT_CODE else text)


def _value(code: str) -> float | None:
    """The number that a spreadsheet would take this code for."""
    return rough_number(code) if is_number(code) and len(code) < EXACT_DIGITS else None


def codes_by_value(spellings: Mapping[str, int]) -> dict[float | None, set[int]]:
    found = defaultdict(set)
    for spelling, index in spellings.items():
        if (value := _value(_category(spelling))) is not None:
            found[value].add(index)
    return dict(found)  # type: ignore[arg-type]


def categories(cells: pd.Series, known: Mapping[str, int] | None = None) -> tuple[np.ndarray, dict]:
    """Each cell's index, -1 if it is not `known` and NaN if it is missing; and each spelling's.

    A code that has lost or gained zeros is still known, if only one has its value.
    """
    codes, distinct = pd.factorize(cells)
    names = list(map(_category, distinct))
    if known is None:
        indexes = {name: index for index, name in enumerate(dict.fromkeys(names))}
    else:
        indexes = {_category(spelling): index for spelling, index in known.items()}
        by_value = codes_by_value(known)
        for name in set(names) - indexes.keys():
            if len(alike := by_value.get(_value(name), set())) == 1:
                (indexes[name],) = alike
    found = [indexes.get(name, -1) for name in names]
    spellings = (cell if isinstance(cell, str) else as_text(cell) for cell in distinct)
    return np.append(found, np.nan)[codes], dict(zip(spellings, found))


def likely_spellings(known: Mapping[str, int], wanted: Container[float]) -> dict[str, int]:
    """The ways in which the `wanted` categories are likely to be spelt, each with its index.

    They serve ONNX, which can only match text exactly.
    """
    forms = {spelling for spelling, index in known.items() if index in wanted}
    forms |= set(map(_category, forms))
    forms |= {word for word, digit in BOOLEANS.items() if digit in forms}
    values = {_value(form) for form in forms} - {None}
    forms |= {spell(value) for value in values for spell in (str, as_text)}  # type: ignore[arg-type]
    forms |= {
        case(form) for form in forms for case in (str.lower, str.upper, str.title, str.capitalize)
    }
    found = categories(pd.Series(sorted(forms), dtype="str"), known)[1]
    return {a + form + b: index for form, index in found.items() for a in PADS for b in PADS}
