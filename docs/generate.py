"""Bring the config schema, and the docs' reference tables, up to date with the code.

Usage: ./run python docs/generate.py
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from depthbound import limits
from depthbound.results import schema
from depthbound.study import config

ROOT = Path(__file__).parents[1]


def _table(headings: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _keys(model: type[BaseModel]) -> str:
    def default(value: object) -> str:
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        return (
            ""
            if value in (None, [], {})
            else f"`{value:g}`"
            if isinstance(value, float)
            else f"`{value}`"
        )

    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    rows = [
        (f"`{name}`", "required" if f.is_required() else default(f.default), f.description)
        for name, f in fields
    ]
    return _table(["Key", "Default", "Meaning"], rows)


def _names(meanings: dict[str, str]) -> str:
    return _table(
        ["Name", "Meaning"], [(f"`{name}`", meaning) for name, meaning in meanings.items()]
    )


def _arrays(arrays: dict, *first: str) -> str:
    rows = [
        (f"`{name}`", ", ".join([*first, *dimensions]), meaning)
        for name, (dimensions, meaning) in arrays.items()
    ]
    return _table(["Name", "Dimensions", "Meaning"], rows)


TABLES = {
    "axes": _keys(config.Grid),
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
            ("Samples in a case, and rows in a table", f"{limits.SAMPLES:,}"),
            ("Depth", f"{limits.DEPTH:,}"),
            ("Weights per net, depth · width · (width + 1)", f"{limits.WEIGHTS:,}"),
            ("Weights per net with IPOPT", f"{limits.IPOPT_WEIGHTS:,}"),
            ("State entries per case, (depth + 1) · samples · width", f"{limits.STATE_ENTRIES:,}"),
            ("Bytes in a table's file", f"{limits.TABLE_BYTES:,}"),
            ("Paths M", f"{limits.PATHS:,}"),
        ],
    ),
    "solve variables": _names(schema.SOLVE),
    "bound variables": _names(schema.BOUNDS),
    "metric variables": _names(schema.BY_METRIC),
    "path variables": _names(schema.PATHS),
    "trajectories": _arrays(schema.TRAJECTORIES, "case"),
    "sampling": _arrays(schema.SAMPLING),
}


def generated() -> dict[Path, str]:
    """What each file should hold."""
    schema = config.Config.model_json_schema()
    schema["required"].remove("output")  # the loader derives it from the file's name
    files = {ROOT / "config/schema.json": json.dumps(schema, indent=1, ensure_ascii=False) + "\n"}
    marked = re.compile(r"(<!-- generated: (.+?) -->).*?(<!-- end -->)", re.DOTALL)
    for path in (ROOT / "config/README.md", ROOT / "docs/archive.md"):
        files[path] = marked.sub(
            lambda m: f"{m[1]}\n{TABLES[m[2]]}\n{m[3]}", path.read_text("utf-8")
        )
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8")
