"""Run the workflow that the package carries."""

import os
import sys
from pathlib import Path


def bundle() -> Path:
    """The folder with the Snakefile and the profiles: in the wheel, or at the root of a clone."""
    package = Path(__file__).parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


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
