"""The rows of a workbook's sheets, as the text that a CSV file would have."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum

from depthbound.data.reading.dialect import Dialect
from depthbound.data.reading.sheets import NumberedRows

SPARSE_CELLS = 2_000_000  # from which a sheet that is nearly all empty is refused


def _refuse_stray_cells(contents: bytes) -> None:
    """The reader fills the whole rectangle up to the last cell, however little is in it."""
    if not zipfile.is_zipfile(io.BytesIO(contents)):
        return
    archive = zipfile.ZipFile(io.BytesIO(contents))
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        xml = archive.read(name)
        last = xml.rfind(b"<c ", 0, max(xml.rfind(b"</c>"), 0))  # of the cells with a value
        if cell := re.match(rb'<c [^>]*?r="([A-Z]+)(\d+)"', xml[last : last + 200]):
            corner = re.search(rb'<dimension ref="\w+:([A-Z]+)', xml[:5000]) or cell
            columns = sum(26**k * (letter - 64) for k, letter in enumerate(corner[1][::-1]))
            if columns * int(cell[2]) > max(SPARSE_CELLS, len(xml)):
                raise ValueError(
                    f"the cells up to {(cell[1] + cell[2]).decode()} are nearly all empty. Delete "
                    "what lies far from the table"
                )


def _rows(sheet: Any, dialect: Dialect) -> NumberedRows:
    def spelt(cell: Any) -> str:
        if isinstance(cell, float):
            return str(cell).removesuffix(".0").replace(".", dialect.decimal or ".")
        return str(cell)

    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right:  # a cell that spans columns is a title or a note, and no value of each
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    texts = (list(map(spelt, row)) for row in rows)
    return ((line, row) for line, row in enumerate(texts, 1) if any(map(str.strip, row)))


def sheets_of(
    contents: bytes, dialect: Dialect, has_merged_cells: bool
) -> dict[str, Callable[[], NumberedRows]]:
    _refuse_stray_cells(contents)
    book = CalamineWorkbook.from_filelike(io.BytesIO(contents))
    names = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=has_merged_cells) for name in names
    }
    return {name: partial(_rows, sheet, dialect) for name, sheet in sheets.items()}
