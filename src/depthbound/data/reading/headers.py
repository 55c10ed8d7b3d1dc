"""Find the header among the first rows of a file, under any title rows."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import multimode

from depthbound.data.reading.dialect import column_key, is_number, rough_number, tidy

Row = Sequence[str]

TITLE_ROWS = 50  # how far down the header may be
HEAD_ROWS = 3 * TITLE_ROWS  # from which the shape of the table is judged
SERIES = 5  # rising fractions, from which they are taken for names


def extent(row: Row) -> int:
    """The number of cells up to the last filled one."""
    return max((number for number, cell in enumerate(row, 1) if cell.strip()), default=0)


def matches(row: Row, names: Sequence[str]) -> int:
    return len(set(map(column_key, names)) & set(map(column_key, row)))


def has_row_names(header: Row, body: Sequence[Row]) -> bool:
    """R writes no header cell above its row names."""
    is_longer = all(len(row) == len(header) + 1 for row in body)
    is_used = any(row[-1].strip() for row in body)
    is_alike = len({any(map(is_number, row)) for row in [*body[:1], *body[-1:]]}) == 1
    return is_longer and is_used and is_alike and len({row[0] for row in body}) == len(body)


def locate(head: Sequence[Row], names: Sequence[str]) -> int:
    """The first row as wide as the table, or one just below that has more of the names.

    The search ends at the first wide row with a number, so no row of data is passed over.
    """
    width, wide = max(multimode(map(extent, head[-TITLE_ROWS:]))), []
    for position, row in enumerate(head[:TITLE_ROWS]):
        is_named = matches(row, names) == len(names) and 1 < extent(row) < width
        is_alone = is_named and not any(matches(other, names) for other in head[position + 1 :])
        if extent(row) >= width or is_alone or has_row_names(row, head[position + 1 :]):
            wide.append(position)
            if any(map(is_number, row)):
                break
    if len(wide) > 2:  # so many rows of text are the data itself
        wide = [position for position in wide if position <= wide[1] or _is_unique(head, position)]
    return max(wide, key=lambda position: matches(head[position], names), default=0)


def _is_unique(head: Sequence[Row], position: int) -> bool:
    """Whether none of the row's cells comes again in its column, as a header's do not."""
    row, below = head[position], head[position + 1 :]
    return not any(own == other for each in below for own, other in zip(row, each) if own.strip())


def is_data(header: Row, body: Sequence[Row]) -> bool:
    """Whether the supposed header is one more row of the table.

    Numbers can name columns, such as years, pixels or wavelengths, but then they are orderly.
    """
    cells = [tidy(cell) for cell in header]
    below = [set(map(tidy, column)) for column in zip(*(row for row in body if row != header))]
    recurs = [cell in column for cell, column in zip(cells, below) if cell and not is_number(cell)]
    numbers = [rough_number(cell) for cell in cells if is_number(cell)]
    if not numbers:
        return bool(recurs) and all(recurs)
    are_whole, rise = not any(n % 1 for n in numbers), all(a < b for a, b in pairwise(numbers))
    are_few = len(numbers) < len(recurs)
    is_orderly = (rise or are_few) if are_whole else (rise and len(numbers) >= SERIES)
    return any(recurs) or not is_orderly
