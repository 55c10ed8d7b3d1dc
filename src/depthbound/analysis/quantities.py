"""A quantity is declared once, as an annotated field. The archive and the docs read it there."""

from typing import Any, NamedTuple, get_origin, get_type_hints

import numpy as np

ByMetric = dict[str, float]
ByLayer = np.ndarray


class Quantity(NamedTuple):
    dimensions: tuple[str, ...]  # after `case`
    meaning: str


def declared(*records: type) -> dict[str, Quantity]:
    """The fields of the form `name: Annotated[kind, "meaning"]`."""
    found = {}
    for record in records:
        for name, hint in get_type_hints(record, include_extras=True).items():
            for meaning in getattr(hint, "__metadata__", ()):
                kind = get_origin(hint.__origin__) or hint.__origin__
                dimensions = {dict: ("metric",), ByLayer: ("layer",)}.get(kind, ())
                found[name] = Quantity(dimensions, meaning)
    return found


def unboxed(values: dict[str, Any]) -> dict[str, Any]:
    """The values with NumPy's scalars turned into Python's. A batch keeps its arrays."""
    return {name: v if np.ndim(v) else np.asarray(v).item() for name, v in values.items()}
