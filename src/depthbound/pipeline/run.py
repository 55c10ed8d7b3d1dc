"""A run as the Snakefile sees it."""

import atexit
import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger

from depthbound.errors import DepthboundError, message_of
from depthbound.pipeline import stages
from depthbound.pipeline.loading import load_study
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.plan import Plan
from depthbound.results.store import Store
from depthbound.study.study import Study
from depthbound.threads import ONE_THREAD

LISTED_FAILURES = 10
PYTHON = Path(sys.executable)

# Snakemake tells a Snakefile of none of these modes, in which it runs no job.
_LOOK_ONLY = (
    "--lint",
    "--list",
    "--dag",
    "--d3dag",
    "--rulegraph",
    "--filegraph",
    "--summary",
    "--detailed-summary",
)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Snakemake would print a traceback for any exception raised while it reads a Snakefile."""
    try:
        yield
    except (DepthboundError, OSError) as error:
        print(f"Error: {message_of(error)}", file=sys.stderr)
        raise SystemExit(1) from None


def _shorten_python_path() -> None:
    """Snakemake writes sys.executable unquoted into its Slurm jobs, which a space would break."""
    if shlex.quote(sys.executable) != sys.executable:
        os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ["PATH"]])
        sys.executable = PYTHON.name


class Run:
    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self._stages: set[subprocess.Popen] = set()
        # Only a job that the workflow submitted is ours to fill.
        self._job = os.environ.get("SLURM_JOB_ID", "") if workflow.remote_exec else ""
        _shorten_python_path()
        with _plain_errors():
            if workflow.is_main_process:
                self._begin()
            else:
                self._join()

    def _begin(self) -> None:
        self._study = self._read_study()
        store = Store(self._study.config.output)
        looking = self._workflow.output_settings.dryrun or any(
            a.startswith(_LOOK_ONLY) for a in sys.argv
        )
        if not looking:
            self._lock = Locks(Plan.work_in(self._study.config.output)).claim_run()
        unsolved = store.unsolved(self._study)
        logger.info(f"{len(unsolved):,} of {len(self._study.cases):,} cases to solve")
        self.plan = Plan.of(self._study, has_work=bool(unsolved))
        if looking:
            return
        for path in store.repair():
            logger.warning(
                f"A damaged store file was set aside as {path}; its cases are solved again"
            )
        self.plan.remove_outdated()
        self.plan.bequeath()
        self.plan.freeze(self._study.config)
        atexit.register(self._print_answer)  # `onsuccess` misses a run that has nothing to do

    def _join(self) -> None:
        """Snakemake reads the Snakefile again inside each Slurm job."""
        self.plan = Plan.inherited()
        if self.plan.latest_run.read_text() != self.plan.run_id:
            raise DepthboundError(
                "a later run has taken this output over while this job was queued"
            )
        if self._job:
            Locks(self.plan.work).record_job(self._job)

    def _read_study(self) -> Study:
        # Read here, because Snakemake's own reader keeps the last of two equal keys.
        settings = self._workflow.config_settings
        return load_study(settings.configfiles, dict(settings.config))

    def allocation(self) -> dict[str, Any]:
        """The Slurm plugin spans several nodes only for an `mpi` job, which it refuses on one."""
        resources = self._workflow.resource_settings._parsed_overwrite_resources.get("solve", {})
        if "nodes" not in resources:
            return {}
        nodes = resources["nodes"]
        nodes = (nodes.evaluate(None) if nodes.is_evaluable() else nodes).value
        return {"mpi": "srun", "tasks": nodes} if nodes > 1 else {}

    def freeze_datasets(self) -> None:
        study = self._study if self._workflow.is_main_process else self._read_study()
        try:
            stages.datasets(study, self.plan.file("datasets"))
        except DepthboundError as error:
            raise WorkflowError(str(error)) from None

    def stage(self, name: str, log: Any, threads: int = 1) -> None:
        """Run a stage in a process of its own, which stops when the pipe to it closes."""
        command = [str(PYTHON), "-P", "-m", "depthbound.pipeline.stage_process"]
        command += [name, str(log), str(threads), self._job]
        environment = os.environ | ONE_THREAD
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment) as process:
            self._stages.add(process)
            failed = process.wait()
        Locks(self.plan.work).clear_sessions(owner=process.pid)
        if failed:
            raise WorkflowError(f"the {name} stage did not finish; see above, or {log}")

    def stop_on_signals(self) -> None:
        """On SIGTERM, Snakemake would wait for the whole sweep. Treat it like Ctrl-C."""

        def interrupt(*_: Any) -> None:
            for process in list(self._stages):
                process.terminate()
            raise KeyboardInterrupt

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, interrupt)

    def _print_answer(self) -> None:
        if self.plan.has_current_answer():
            answer = self.plan.answer.read_text("utf-8")
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
            print(f"\n{answer}\n\nReport: {self.plan.output / 'report.html'}")

    def refuse_failures(self) -> None:
        """End non-zero if a case failed, but keep all that was made."""
        failures = self.plan.file("solve")
        failed = json.loads(failures.read_text()) if failures.exists() else []
        if failed:
            with _plain_errors():
                lines = [
                    f"{len(failed):,} of the cases failed. The same command tries them again.",
                    *failed[:LISTED_FAILURES],
                ]
                raise DepthboundError("\n  ".join(lines))
