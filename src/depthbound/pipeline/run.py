"""A run as the Snakefile sees it. Nothing is changed until Snakemake starts its first job."""

import atexit
import gc
import json
import os
import shlex
import signal
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any

from snakemake.exceptions import WorkflowError

from depthbound import machine
from depthbound.cluster import slurm
from depthbound.errors import DepthboundError, message_of
from depthbound.files import write_text
from depthbound.pipeline import needs, ownership, stages, workfiles
from depthbound.pipeline.loading import load_study
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.receipts import WORK, Receipts
from depthbound.pipeline.screen import Screen, plain_errors, say
from depthbound.pipeline.server import Server
from depthbound.pipeline.slurm_jobs import follow_jobs
from depthbound.processes import GARBAGE_THRESHOLD
from depthbound.results.record import LISTED_FAILURES
from depthbound.results.store import Store
from depthbound.study.case import digest

STAGES = "datasets", "solve", "bounds", "paths", "archive", "tables", "figures", "report"
FOR_JOBS = "_run"  # the key under which a job's config has what it cannot work out itself


def _shorten_python_path() -> None:
    """Snakemake writes sys.executable unquoted into its Slurm jobs, which a space would break."""
    if shlex.quote(sys.executable) != sys.executable:
        folder, sys.executable = os.path.split(sys.executable)
        os.environ["PATH"] = os.pathsep.join([folder, os.environ["PATH"]])


def _overrides(settings: Any) -> dict:
    """Of --config. Snakemake reads `output=2027_01` as a number, so take that as it was typed."""
    typed = dict(entry.split("=", 1) for entry in settings.config_args or ())
    as_typed = typed.get("output") and typed["output"][0] not in "'\""
    return dict(settings.config) | ({"output": typed["output"]} if as_typed else {})


class Run:
    def __init__(self, workflow: Any) -> None:
        self._workflow, self._screen, self._starting = workflow, Screen(workflow), Lock()
        self._server: Server | None = None
        self._has_begun = self._has_failed = False
        _shorten_python_path()
        gc.set_threshold(GARBAGE_THRESHOLD)
        with plain_errors():
            self.config = self._read_config() if workflow.is_main_process else dict(workflow.config)
            self._shared = self.config.pop(FOR_JOBS)
            self.output = Path(self.config["output"])
            self._locks, self._receipts = Locks(self.output / WORK), Receipts(self.output)
            if workflow.is_main_process:
                ownership.refuse_strangers(self.output, STAGES, self._sources)
                needs.keep_profiles_resources(workflow.resource_settings)
            elif workflow.remote_exec and "SLURM_JOB_ID" in os.environ:
                os.environ.update(self._shared["environment"])
                self._locks.record_job(slurm.adopt_job())
        self._needs = needs.Needs(*self._shared["needs"])

    def _read_config(self) -> dict:
        # Read here, because Snakemake's own reader keeps the last of two equal keys.
        settings = self._workflow.config_settings
        study = self._study = load_study(settings.configfiles, _overrides(settings))
        self._sources = [table.path.expanduser() for table in study.config.tables.values()]
        facts = [[key, each.as_json()] for key, each in study.facts.items()]
        shared = {
            "parsed": digest([list(study.cases), facts]),
            "needs": needs.Needs.of(study),
            # The plugin hides this from a job, whose Slurm commands may need it.
            "environment": {k: v for k, v in os.environ.items() if k == "SLURM_CONF"},
        }
        return json.loads(study.config.as_json()) | {FOR_JOBS: shared}

    # What the rules declare

    @property
    def parsed(self) -> str:
        """A digest of the sweep's cases and of the tables' values, however they are spelt."""
        return self._shared["parsed"]

    def table_files(self, _: Any) -> list[str]:
        """Every job graph has this input, and Snakemake asks for it before it weighs any job."""
        self._settle()
        if not self._workflow.is_main_process:
            return []
        with plain_errors():
            self._workflow.dag.forcerules.update(map(self._workflow.get_rule, self._outdated))
        paths = (str(path) for path in self._sources if path.exists())
        return [path for path in paths if "{" not in path]  # which Snakemake takes for a wildcard

    def threads(self, _: Any) -> int:
        self._settle()
        cores = self._workflow.cores
        return machine.cpus(cores) if self._workflow.local_exec else self._needs.threads

    def one_thread(self, _: Any) -> int:
        self._settle()
        return 1

    def _settle(self) -> None:
        """Settings that exist only once Snakemake builds the job graph, and so calls a rule."""
        workflow = self._workflow
        if not workflow.execution_settings:
            return
        workflow.execution_settings.use_threads = True  # a stage has a process of its own already
        if workflow.local_exec:  # the limit's timer would delay the exit by a second
            workflow.scheduling_settings.max_jobs_per_timespan = None
        if workflow.remote_exec and (hidden := self._shared["environment"]):
            exports = shlex.join(["export", *map("=".join, hidden.items())])
            workflow.remote_execution_settings.precommand = exports

    @property
    def solve_resources(self) -> dict[str, Any]:
        return needs.solve_resources(self._needs, self._workflow.resource_settings)

    @property
    def analysis_resources(self) -> dict[str, Any]:
        return needs.analysis_resources(self._needs, self._workflow.resource_settings)

    @cached_property
    def unsolved(self) -> int:
        if not self._workflow.is_main_process:
            return self._shared["unsolved"]
        with plain_errors():
            self._store = Store(self.output)
            return len(self._store.unsolved(self._study))

    # What has to run

    def _holds(self, stage: str) -> bool:
        rule = self._workflow.get_rule(stage)
        inputs = map(Path, rule.input) if stage != "datasets" else ()
        return self._receipts.holds(stage, dict(rule.params.items()), inputs)

    @cached_property
    def _outdated(self) -> list[str]:
        self._seen = self._receipts.read()
        if self._workflow.execution_settings:
            say(f"{self.unsolved:,} of {len(self._study.cases):,} cases to solve")
            if not self._workflow.dryrun:
                atexit.register(self._finish)  # `onsuccess` misses a run that has nothing to do
        return [s for s in STAGES if not self._holds(s) or (s == "solve" and self.unsolved)]

    # The run itself

    def begin(self) -> None:
        """Lock the output, and make ready for the stages."""
        self._has_begun = self._has_failed = True  # until the lock is ours
        if self._outdated and self._workflow.local_exec:
            self._started_server()
        with plain_errors():
            self._locks.claim_run()
            if self._receipts.read() != self._seen:
                raise DepthboundError(f"another run has just changed {self.output}; run again")
            for path in self._store.repair():
                say(f"A damaged store file was set aside as {path}; its cases are solved again")
            for path, copy in ownership.keep_edits(self.output):
                say(f"{path} has changed since it was written, and is kept as {copy}")
            self._freeze_config()
        self._has_failed = False
        pause = self._workflow.remote_execution_settings.seconds_between_status_checks
        follow_jobs(self._screen.explain, self.output.glob("logs/*.log"), pause)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)

    def _freeze_config(self) -> None:
        """Snakemake reads the config again in each job. Give it a copy that no edit can reach.

        A queued job of an earlier run then finds its own copy gone, and exits.
        """
        for path in (self.output / WORK).glob("run-*.json"):
            path.unlink()
        frozen = self.output / WORK / f"run-{os.urandom(8).hex()}.json"
        shared = self._shared | {"unsolved": self.unsolved}
        write_text(frozen, json.dumps(self.config | {FOR_JOBS: shared}))
        os.environ.update(shared["environment"])
        settings = self._workflow.config_settings
        settings.configfiles, settings.config_args = [frozen.absolute()], []

    def _interrupt(self, *_: Any) -> None:
        """On SIGTERM, Snakemake would wait for the whole sweep. Treat it like Ctrl-C."""
        self._has_failed = True
        self._screen.explain("Stopping. The same command goes on from here.")
        if self._server:
            self._server.stop_stages()
        raise KeyboardInterrupt

    def _started_server(self) -> Server:
        with self._starting:
            if not self._server:
                self._server = Server()
                atexit.register(self._server.close)
        return self._server

    def save_datasets(self, output: Any, params: Any) -> None:
        """The tables were read, and the sweep expanded, to build the job graph."""
        self._check_begun()
        try:
            workfiles.save_tables(Path(output.tables), self._study.tables)
            workfiles.save_cases(Path(output.cases), self._study.cases.values())
            self._receipts.sign("datasets", dict(params.items()), [], map(Path, output))
        except (DepthboundError, OSError) as error:
            self._fail("datasets", message_of(error))

    def stage(
        self, function: Callable, input: Any, output: Any, params: Any, log: Any, **others: Any
    ) -> None:
        """Call it with the job's inputs, outputs and parameters, by their names."""
        self._check_begun()
        inputs, outputs = ({k: Path(str(v)) for k, v in each.items()} for each in (input, output))
        arguments = self.output, inputs, outputs, dict(params.items()), others
        server = self._started_server()
        fault = server.call(partial(stages.signed, function, *arguments), Path(log[0]))
        self._locks.clear_sessions(owner=server.pid)
        if fault:
            self._fail(function.__name__, fault)

    def _check_begun(self) -> None:
        if self._workflow.is_main_process and not self._has_begun:
            self._fail("first", "leave out --no-hooks, and call RUN.begin() in your own `onstart`")

    def _fail(self, stage: str, fault: str) -> None:
        if not self._has_failed:  # as it has after an interrupt
            self._screen.explain(f"Error in the {stage} stage: {fault}")
        raise WorkflowError(fault)

    def refuse_failures(self, failures: str) -> None:
        """End non-zero if a case failed, but keep all that was made."""
        if self._holds("solve") and (failed := json.loads(Path(failures).read_bytes())):
            with plain_errors():
                first = f"{len(failed):,} of the cases failed. The same command tries them again."
                raise DepthboundError("\n  ".join([first, *failed[:LISTED_FAILURES]]))

    def note_error(self, logs: list[str]) -> None:
        self._has_failed = True
        self._screen.explain(f"The run has stopped. Snakemake's log: {', '.join(logs)}")

    def _finish(self) -> None:
        """Print the answer, if it is this config's."""
        gc.freeze()  # or Python spends a quarter of a second on garbage as it exits
        if not self._has_failed and all(map(self._holds, STAGES)):
            written = self._workflow.get_rule("report").output
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
            print(f"\n{Path(written.answer).read_text('utf-8')}\n\nReport: {written.page}")
