"""Start a study in an empty folder, and run the workflow that the package carries."""

import json
import os
import shutil
import sys
from pathlib import Path

from depthbound.errors import DepthboundError

STARTER = """\
# A depthbound study. Run it with: depthbound run
output: results/study

# Your own data: numeric feature columns and one column of class names.
{tables}

# Each axis takes a value, a list or a range. Every combination is one trained net.
sweep:
  - dataset: {dataset}
    depth: {{from: 1, to: 5}}
    # terminal: margin        # finds the least depth with zero risk more often
    # width: [4, 8]           # by default the least that fits the data
    # search_seed: [0, 1, 2]  # restarts on the same data

bounds:
  accuracy: 1  # the training accuracy that the answer for a table asks for
"""

_NO_TABLE = """\
# To use it, remove the # from these lines, and set the dataset below to mine.
# tables:
#   mine: {path: data.csv, label: class}"""


def bundle() -> Path:
    """The folder with the Snakefile and the profiles: in the wheel, or at the root of a clone."""
    package = Path(__file__).parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


def _starter(table: Path | None, label: str | None) -> str:
    if table is None and label is None:
        return STARTER.format(tables=_NO_TABLE, dataset="spiral")
    if table is None or label is None:
        raise DepthboundError("give --table and --label together")
    from depthbound.study.config import SPIRALS

    if not table.is_file():
        raise DepthboundError(f"there is no file {table}")
    name = table.stem + "_table" * (table.stem in SPIRALS)
    name, path, label = (json.dumps(text, ensure_ascii=False) for text in (name, str(table), label))
    return STARTER.format(
        tables=f"tables:\n  {name}: {{path: {path}, label: {label}}}", dataset=name
    )


def initialise(table: Path | None, label: str | None, slurm: bool) -> list[Path]:
    """Write what is asked for and not yet there, and return it."""
    config, profile, written = Path("config.yaml"), Path("slurm"), []
    if not config.exists():
        config.write_text(_starter(table, label), "utf-8")
        written.append(config)
    if slurm and not profile.exists():
        profile.mkdir()
        written.append(
            Path(shutil.copyfile(bundle() / "profiles/slurm/config.yaml", profile / "config.yaml"))
        )
    if not written:
        raise DepthboundError(f"{profile if slurm else config} exists already, and stays as it is")
    return written


def run_workflow(arguments: list[str]) -> None:
    """Become Snakemake, so that signals and the exit status are its own."""
    arguments = [
        part
        for each in arguments
        for part in (each.split("=", 1) if each.startswith("--profile=") else [each])
    ]
    for index in range(1, len(arguments)):
        if (
            arguments[index - 1 : index + 1] == ["--profile", "slurm"]
            and not Path("slurm").exists()
        ):
            arguments[index] = str(bundle() / "profiles/slurm")
    snakemake = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(bundle() / "Snakefile"),
    ]
    os.execv(sys.executable, snakemake + arguments)
