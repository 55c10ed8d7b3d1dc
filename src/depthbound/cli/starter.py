"""Start a study in an empty folder."""

import re
import shutil
from pathlib import Path
from textwrap import indent

import yaml

from depthbound.cli.project import bundle
from depthbound.data.datasets import TABLE_DEPTHS, LearnedDataset
from depthbound.data.generators import DATASETS
from depthbound.data.reading.dialect import Dialect
from depthbound.errors import DepthboundError
from depthbound.report.description import describe, notices
from depthbound.study.config import TableConfig
from depthbound.study.loading import validated

STARTER = """\
# A depthbound study. Run it with: depthbound run
output: results/study

{tables}

# Each axis takes a value, a list or a range. Every combination is one trained net.
sweep:
  - dataset: {dataset}
{axes}
"""

_NO_TABLE = """\
# For your own data, run this in an empty folder: depthbound init --table FILE --label COLUMN"""

_SPIRAL_AXES = """\
    depth: {from: 1, to: 5}
    terminal: [squared, margin]  # the paper's loss, and one that finds the least depth
    # width: [4, 8]           # by default the least that fits the data
    # search_seed: [0, 1, 2]  # restarts on the same data"""

_TABLE_AXES = f"""\
    depth: {list(TABLE_DEPTHS)}  # 0 is a linear model
    # seed: [0, 1, 2]      # other folds and starts, for a range of scores
    # width: [16, 32, 64]  # by default from the number of rows
    # effort: 2            # trains twice as long"""

_OPTIONS = {key: f"--{key}" for key in ("task", "ignore", "categories", *Dialect._fields)}
_OPTIONS["missing"] = "--missing (with '' for none)"


def _yaml(value: object, **options: object) -> str:
    text = yaml.safe_dump(value, allow_unicode=True, sort_keys=False, **options)  # type: ignore[call-overload]
    return text.removesuffix("...\n").strip()


def _table_starter(given: dict) -> tuple[str, list[str]]:
    """The config with every choice written out, and what became of the table."""
    from depthbound.data.reading.compression import uncompressed

    if not {"path", "label"} <= given.keys():
        raise DepthboundError("give --table and --label together")
    settings = validated(TableConfig, given, "init")
    try:
        table = settings.read()
    except DepthboundError as error:
        keys = [key for key in _OPTIONS if re.search(rf"'{key}[':]", str(error))]
        hint = f"\nWith init, use {' or '.join(_OPTIONS[key] for key in keys)}." if keys else ""
        raise DepthboundError(f"{error}{hint}") from None
    facts, name = (
        LearnedDataset.of(table, settings.preparation).facts,
        uncompressed(settings.path).stem,
    )
    name = f"{name}_table" if name in DATASETS else name
    choices = given | {
        "path": str(settings.path),
        "label": table.label,
        "task": "classification" if table.has_classes else "regression",
        "categories": [column for column in facts.used if column in table.categories],
        "ignore": list(facts.left_out),
        **{key: column for key, column in (("group", table.group), ("time", table.time)) if column},
    }
    tables = "tables:\n" + indent(_yaml({name: choices}, default_flow_style=None), "  ")
    text = STARTER.format(tables=tables, dataset=_yaml(name, width=10**6), axes=_TABLE_AXES)
    return text, [*describe(name, facts), *notices(name, facts)]


def initialise(table: dict, slurm: bool) -> list[str]:
    """Write what is asked for and not yet there. Return the lines to print."""
    config, profile, written = Path("config.yaml"), Path("slurm"), []
    lines: list[str] = []
    if not config.exists():
        text = STARTER.format(tables=_NO_TABLE, dataset="spiral", axes=_SPIRAL_AXES)
        text, lines = _table_starter(table) if table else (text, lines)
        config.write_text(text, "utf-8")
        written.append(config)
    if slurm and not profile.exists():
        profile.mkdir()
        written.append(profile / "config.yaml")
        shutil.copyfile(bundle() / "profiles/slurm/config.yaml", written[-1])
    if not written:
        raise DepthboundError(f"{profile if slurm else config} exists already, and stays as it is")
    files = " and ".join(map(str, written))
    command = "depthbound run --profile slurm" if slurm else "depthbound run"
    return [*lines, f"Wrote {files}. Edit as you like, then: {command}"]
