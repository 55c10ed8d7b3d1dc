"""Run the workflow that the package carries."""

import os
import signal
import sys
from argparse import ArgumentParser
from pathlib import Path

from platformdirs import site_config_path, user_config_path

from depthbound.errors import DepthboundError
from depthbound.processes import spare_the_collector


def bundle() -> Path:
    """The folder with the Snakefile and the profiles: in the wheel, or at the root of a clone."""
    package = Path(__file__).parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


SNAKEFILE = bundle() / "workflow/Snakefile"  # for a user's own to include


def _has_own_profile(name: str) -> bool:
    """Whether the user has this profile in one of the places where Snakemake looks."""
    folders = Path(), user_config_path("snakemake"), site_config_path("snakemake")
    return any((folder / name).exists() for folder in folders)


def _with_our_profiles(arguments: list[str]) -> list[str]:
    """Put our profiles first, so that the user's own can add to them and override them."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append", default=[])
    parser.add_argument("--snakefile", "-s", default=bundle() / "Snakefile")
    given, rest = parser.parse_known_args(arguments)
    profiles = [bundle() / "profiles/default"]
    for name in given.profile or filter(None, [os.environ.get("SNAKEMAKE_PROFILE")]):
        if name == "slurm":
            profiles.append(bundle() / "profiles/slurm")
        if name != "none" and (name != "slurm" or _has_own_profile(name)):
            profiles.append(name)
    options = [f"--snakefile={given.snakefile}", *(f"--profile={each}" for each in profiles)]
    if not any(Path(name).exists() for name in ("default", "profiles/default")):
        options.append("--workflow-profile=none")  # or ours would come last too
    return options + rest


def _check_configs(arguments: list[str]) -> None:
    """Check the config files before Snakemake does, which answers some faults with a traceback."""
    from depthbound.study.loading import read_settings

    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    for path in parser.parse_known_args(arguments)[0].configfile:
        read_settings(path)


def run_workflow(arguments: list[str]) -> None:
    """Become Snakemake, so that signals and the exit status are its own."""
    if not hasattr(os, "fork"):
        raise DepthboundError(
            "a study cannot run on Windows itself. Run it in WSL, the Windows Subsystem for Linux "
            "(wsl --install). The other commands and the Python functions work here"
        )
    from depthbound.pipeline import launcher

    spare_the_collector()
    launcher.start("depthbound.cli.app")  # it loads our libraries while Snakemake loads its own
    _check_configs(arguments)
    from snakemake.cli import main

    signal.signal(signal.SIGPIPE, signal.SIG_IGN)  # Python's default, which Snakemake expects
    sys.argv = ["snakemake", *_with_our_profiles(arguments)]
    main()
