"""Where we change what Snakemake would do. Its version is capped for the sake of these."""

import io
import os
import shlex
import sys
from contextlib import redirect_stderr
from itertools import dropwhile
from typing import Any

from snakemake.resources import Resources


def shorten_python_path() -> None:
    """Snakemake writes sys.executable unquoted into its Slurm jobs, which a space would break."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, os.environ["PATH"]])


def keep_profiles_resources(settings: Any) -> None:
    """Snakemake drops all of a profile's `set-resources` if the command line has the option."""
    from snakemake.cli import parse_args

    arguments = sys.argv[1:]
    while found := [i for i, each in enumerate(arguments) if each.startswith("--set-res")]:
        arguments[found[0] :] = dropwhile(lambda a: a[:1] != "-", arguments[found[0] + 1 :])
    if arguments == sys.argv[1:]:
        return
    with redirect_stderr(io.StringIO()):  # it would name the profiles again
        merged = dict(parse_args(arguments)[1].set_resources)
    for rule, given in settings.overwrite_resources.items():
        has_memory = any(name.startswith("mem") for name in given)
        usual = {k: v for k, v in merged.get(rule, {}).items() if not (has_memory and "mem" in k)}
        merged[rule] = Resources(usual | dict(given))
    settings.overwrite_resources = merged


def settle_execution(workflow: Any, hidden: dict[str, str]) -> None:
    """These settings exist only once Snakemake builds the job graph, and so calls on a rule."""
    if not workflow.execution_settings:
        return
    workflow.execution_settings.use_threads = True  # a stage has a process of its own already
    if workflow.local_exec:  # the limit's timer would delay the exit by a second
        workflow.scheduling_settings.max_jobs_per_timespan = None
    if workflow.remote_exec and hidden:
        exports = shlex.join(["export", *map("=".join, hidden.items())])
        workflow.remote_execution_settings.precommand = exports
