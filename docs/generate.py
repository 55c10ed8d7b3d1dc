"""Bring the config schema, and the docs' reference tables, up to date with the code.

Usage: ./run python docs/generate.py
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from depthbound import limits
from depthbound.analysis.quantities import Quantity
from depthbound.results.archive import schema
from depthbound.study import config
from depthbound.study.case import AXES
from depthbound.study.defaults import Dimensions
from depthbound.study.resolving import resolve

ROOT = Path(__file__).parents[1]
DATA = Dimensions(2, 2, 100), Dimensions(50, 0, 10**5)  # on which the defaults are tried


def _table(headings: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _default(value: object) -> str:
    if value in (None, [], {}):
        return ""
    return f"`{value:g}`" if isinstance(value, float) else f"`{value}`"


def _keys(model: type[BaseModel]) -> str:
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    rows = [
        (f"`{name}`", "required" if f.is_required() else _default(f.default), f.description)
        for name, f in fields
    ]
    return _table(["Key", "Default", "Meaning"], rows)


def _axes() -> str:
    def default(name: str, head: str) -> str:
        """Empty if it follows from the data."""
        given = {"head": head, "table": "any"} if name != "head" else {}
        values = {getattr(resolve(given, data), name) for data in DATA}
        return _default(values.pop()) if len(values) == 1 and name != "solver" else ""

    rows = []
    for name, axis in AXES.items():
        fixed, learned = default(name, "fixed"), default(name, "learned")
        rows.append(
            (
                f"`{name}`",
                fixed,
                learned or "from the data" if fixed != learned else "",
                axis.meaning,
            )
        )
    return _table(["Key", "Default", "With a learned head", "Meaning"], rows)


def _names(quantities: dict[str, Quantity], *dimensions: str) -> str:
    rows = [
        (f"`{k}`", each.meaning) for k, each in quantities.items() if each.dimensions == dimensions
    ]
    return _table(["Name", "Meaning"], rows)


def _arrays(arrays: dict, *first: str) -> str:
    rows = [
        (f"`{name}`", ", ".join([*first, *dimensions]), meaning)
        for name, (dimensions, meaning) in arrays.items()
    ]
    return _table(["Name", "Dimensions", "Meaning"], rows)


TABLES = {
    "axes": _axes(),
    "tables": _keys(config.TableConfig),
    "bounds": _keys(config.BoundsConfig),
    "paths": _keys(config.PathsConfig),
    "figures": _keys(config.FiguresConfig),
    "heat maps": _keys(config.HeatMapConfig),
    "ray": _keys(config.RayConfig),
    "limits": _table(
        ["What", "At most"],
        [
            ("Cases in a study", f"{limits.CASES:,}"),
            (
                "Values in a config, or cases in its grids, counting repeats",
                f"{limits.SPELT_OUT:,}",
            ),
            ("Estimated bytes of memory for one case", f"{limits.CASE_BYTES:,}"),
            ("Samples in a case, and rows in a table", f"{limits.SAMPLES:,}"),
            ("Depth", f"{limits.DEPTH:,}"),
            ("Weights per net with Adam", f"{limits.ADAM_WEIGHTS:,}"),
            ("Weights per net with the native solver", f"{limits.WEIGHTS:,}"),
            ("Weights per net with IPOPT", f"{limits.IPOPT_WEIGHTS:,}"),
            (
                "Output entries per case, (depth + 1) · samples · outputs",
                f"{limits.OUTPUT_ENTRIES:,}",
            ),
            (
                "Input entries per case, samples · inputs, where each category is an input",
                f"{limits.INPUT_ENTRIES:,}",
            ),
            ("Characters in a cell of a text file", f"{limits.CELL_CHARACTERS:,}"),
            ("Features of a table", f"{limits.FEATURES:,}"),
            ("Columns in a table's file", f"{limits.COLUMNS:,}"),
            ("Classes", f"{limits.CLASSES:,}"),
            ("Bytes in a table's file, once decompressed", f"{limits.TABLE_BYTES:,}"),
            ("Paths M", f"{limits.PATHS:,}"),
        ],
    ),
    "solve variables": _names(schema.SOLVE | schema.SIZES),
    "bound variables": _names(schema.BOUNDS | schema.VALIDATION),
    "metric variables": _names(schema.BOUNDS, "metric"),
    "path variables": _names(schema.PATHS),
    "trajectories": _arrays(schema.TRAJECTORIES, "case"),
    "data": _arrays(schema.DATA, "data_id"),
    "sampling": _arrays(schema.SAMPLING),
}


def generated() -> dict[Path, str]:
    """What each file should hold."""
    document = config.Config.model_json_schema()
    document["required"].remove("output")  # the loader derives it from the file's name
    files = {ROOT / "config/schema.json": json.dumps(document, indent=1, ensure_ascii=False) + "\n"}
    marked = re.compile(r"(<!-- generated: (.+?) -->).*?(<!-- end -->)", re.DOTALL)
    for path in (ROOT / "config/README.md", ROOT / "docs/archive.md"):
        files[path] = marked.sub(
            lambda m: f"{m[1]}\n{TABLES[m[2]]}\n{m[3]}", path.read_text("utf-8")
        )
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
