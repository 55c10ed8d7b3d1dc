"""A run as the Snakefile sees it. Nothing is changed until Snakemake starts its first job."""

import atexit
import gc
import json
import os
import signal
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from depthbound import machine
from depthbound.cluster import session, slurm
from depthbound.errors import DepthboundError, message_of
from depthbound.pipeline import adjustments, needs, ownership, stages, workfiles
from depthbound.pipeline.locks import Locks
from depthbound.pipeline.receipts import WORK, Receipts
from depthbound.pipeline.screen import Screen, plain_errors, say
from depthbound.pipeline.server import SERVER
from depthbound.pipeline.settings import Settings, read_study
from depthbound.pipeline.slurm_jobs import follow_jobs
from depthbound.processes import GARBAGE_THRESHOLD
from depthbound.results.record import LISTED_FAILURES
from depthbound.results.store import Store

STAGES = "datasets", "solve", "bounds", "paths", "archive", "tables", "figures", "report"


class Run:
    def __init__(self, workflow: Any) -> None:
        self._workflow, self._screen = workflow, Screen(workflow)
        self._has_begun = self._has_failed = False
        adjustments.shorten_python_path()
        gc.set_threshold(GARBAGE_THRESHOLD)
        with plain_errors():
            self.settings = self._survey() if workflow.is_main_process else self._join()
        self._locks = Locks(self.settings.output / WORK)
        self._receipts = Receipts(self.settings.output)
        asking = self.settings.needs, workflow.resource_settings
        self.solve_resources = needs.solve_resources(*asking)
        self.analysis_resources = needs.analysis_resources(*asking)

    def _survey(self) -> Settings:
        study = self._study = read_study(self._workflow.config_settings)
        self._sources = [table.path.expanduser() for table in study.config.tables.values()]
        ownership.refuse_strangers(study.config.output, STAGES, self._sources)
        adjustments.keep_profiles_resources(self._workflow.resource_settings)
        self._store = Store(study.config.output)
        return Settings.of(study, len(self._store.unsolved(study)))

    def _join(self) -> Settings:
        """Snakemake reads the Snakefile again in each job on a cluster."""
        settings = Settings.of_job(self._workflow.config)
        if self._workflow.remote_exec and "SLURM_JOB_ID" in os.environ:
            os.environ.update(settings.hidden)
            Locks(settings.output / WORK).record_job(slurm.adopt_job())
        return settings

    def table_files(self, _: Any) -> list[str]:
        """Every job graph has this input, and Snakemake asks for it before it weighs any job.

        So this is where the outdated stages are marked to run.
        """
        adjustments.settle_execution(self._workflow, self.settings.hidden)
        if not self._workflow.is_main_process:
            return []
        with plain_errors():
            self._workflow.dag.forcerules.update(map(self._workflow.get_rule, self._outdated))
        paths = (str(path) for path in self._sources if path.exists())
        return [path for path in paths if "{" not in path]  # which Snakemake takes for a wildcard

    def threads(self, _: Any) -> int:
        adjustments.settle_execution(self._workflow, self.settings.hidden)
        if self._workflow.local_exec:
            return machine.cpus(self._workflow.cores)
        return self.settings.needs.threads

    def one_thread(self, wildcards: Any) -> int:
        return min(1, self.threads(wildcards))

    def beside_others(self, wildcards: Any) -> int:
        """For a short stage, which fills the gaps in one that has claimed every core."""
        return int(self.threads(wildcards) == 1 or not self._workflow.local_exec)

    def _holds(self, stage: str) -> bool:
        rule = self._workflow.get_rule(stage)
        inputs = map(Path, rule.input) if stage != "datasets" else ()
        return self._receipts.holds(stage, dict(rule.params.items()), inputs)

    @cached_property
    def _outdated(self) -> list[str]:
        self._seen, unsolved = self._receipts.read(), self.settings.unsolved
        if self._workflow.execution_settings:
            say(f"{unsolved:,} of {len(self._study.cases):,} cases to solve")
            if not self._workflow.dryrun:
                atexit.register(self._finish)  # `onsuccess` misses a run that has nothing to do
        return [s for s in STAGES if not self._holds(s) or (s == "solve" and unsolved)]

    def begin(self) -> None:
        """Lock the output, and make ready for the stages."""
        self._has_begun = self._has_failed = True  # until the lock is ours
        output = self.settings.output
        if self._outdated and self._workflow.local_exec:
            SERVER.start()
        else:
            SERVER.close()
        with plain_errors():
            self._locks.claim_run()
            session.clear_abandoned()
            if self._receipts.read() != self._seen:
                raise DepthboundError(f"another run has just changed {output}; run again")
            for path in self._store.repair():
                say(f"A damaged store file was set aside as {path}; its cases are solved again")
            for path, copy in ownership.keep_edits(output):
                say(f"{path} has changed since it was written, and is kept as {copy}")
            self.settings.freeze(self._workflow.config_settings)
        self._has_failed = False
        os.environ.update(self.settings.hidden)  # the plugin also removes them if we are in a job
        pause = self._workflow.remote_execution_settings.seconds_between_status_checks
        follow_jobs(self._screen.explain, output.glob("logs/*.log"), pause)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: Any) -> None:
        """On SIGTERM, Snakemake would wait for the whole sweep. Treat it like Ctrl-C."""
        self._has_failed = True
        self._screen.explain("Stopping. The same command goes on from here.")
        SERVER.stop_stages()
        raise KeyboardInterrupt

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
        arguments = self.settings.output, inputs, outputs, dict(params.items()), others
        fault = SERVER.call(partial(stages.signed, function, *arguments), Path(log[0]))
        if fault:
            session.clear_abandoned()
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
