"""A run as the Snakefile sees it. Nothing is changed until Snakemake starts its first job."""

import atexit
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
from depthbound.cluster import slurm
from depthbound.errors import DepthboundError
from depthbound.pipeline import launcher, locks, needs, obstacles, slurm_jobs, stages
from depthbound.pipeline.receipts import WORK, Receipts
from depthbound.pipeline.screen import Screen, plain_errors, say
from depthbound.pipeline.settings import Settings, read_study
from depthbound.processes import handle_signals, spare_the_collector
from depthbound.results.solves.record import LISTED_FAILURES
from depthbound.results.solves.store import Store
from depthbound.study.config import Config
from depthbound.study.study import Study


class Run:
    """Snakemake reads the Snakefile, and so makes one of these, again in each job on a cluster."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._screen = workflow, Screen(workflow)
        self._has_begun, self._has_failed = not workflow.is_main_process, False
        self._slurm_config = os.environ.get("SLURM_CONF")  # before the plugin can remove it
        spare_the_collector()
        slurm_jobs.shorten_python_path()
        with plain_errors():
            self.settings = self._survey() if workflow.is_main_process else self._join()
        self._receipts = Receipts(self.settings.output)
        asking = self.settings.needs, workflow.resource_settings
        self.solve_resources = needs.solve_resources(*asking)
        self.analysis_resources = needs.analysis_resources(*asking) | {"edits": self._keep_edits}

    @cached_property
    def study(self) -> Study:
        if self._workflow.is_main_process:
            return read_study(self._workflow.config_settings)
        return Study.of(Config.model_validate(self.settings.config), self.settings.plugins)

    def _survey(self) -> Settings:
        launcher.start()
        (study := self.study).refuse_oversized()
        sources = [table.path.expanduser() for table in study.config.tables.values()]
        obstacles.refuse_obstacles(study.config.output, sources)
        self._store = Store(study.config.output)
        return Settings.of(study, len(self._store.unsolved(study)))

    def _join(self) -> Settings:
        settings = Settings.of_job(self._workflow.config)
        if self._workflow.remote_exec and "SLURM_JOB_ID" in os.environ:
            slurm_jobs.record_job(settings.output / WORK, slurm.adopt_job())
        return settings

    def prepare(self, _: Any) -> list[str]:
        """Mark the stale stages or, inside a cluster's job, get ready to run its stages.

        It names no file: a job that finds other inputs than its run did would start the rule again.
        """
        if self._workflow.is_main_process:
            with plain_errors():
                self._workflow.dag.forcerules.update(map(self._workflow.get_rule, self._stale))
        elif self._workflow.local_exec:  # false in the Snakemake that only passes the job on
            self._workflow.execution_settings.use_threads = True  # a job does not get the profile
            launcher.start()
        return []

    def _keep_edits(self, _: Any, rulename: str) -> None:
        """A resource function: Snakemake calls those just before it deletes a job's outputs."""
        if self._has_begun and not self._has_failed:
            known = self._receipts.fingerprints()
            for path in map(Path, self._workflow.get_rule(rulename).output):
                with plain_errors():
                    self._receipts.keep_edit(path, [known[path]] if path in known else [])

    def threads(self, _: Any) -> int:
        if self._workflow.local_exec:
            return machine.cpus(self._workflow.cores)
        return self.settings.needs.threads

    def beside_others(self, wildcards: Any) -> int:
        """For a short stage, which fills the gaps in one that has claimed every core."""
        return int(self.threads(wildcards) == 1 or not self._workflow.local_exec)

    def _holds(self, stage: str) -> bool:
        rule = self._workflow.get_rule(stage)
        inputs = (Path(file) for _, file in rule.input.items())  # those with names
        return self._receipts.holds(stage, dict(rule.params.items()), inputs)

    @cached_property
    def _stale(self) -> list[str]:
        self._seen = self._receipts.read()
        output, unsolved = self.settings.output, self.settings.unsolved
        if self._workflow.execution_settings:
            say(f"{unsolved:,} of {len(self.study.cases):,} cases to solve")
            if not self._workflow.dryrun:
                atexit.register(self._finish)  # `onsuccess` misses a run that has nothing to do
        stale = [s for s in obstacles.STAGES if not self._holds(s) or (s == "solve" and unsolved)]
        if stale and output.exists() and not os.access(output, os.W_OK):
            raise DepthboundError(f"{output} is read-only. Copy it, or choose another output")
        return stale

    def begin(self) -> None:
        """Lock the output, mend what a killed run left, and make ready for the stages."""
        self._has_begun = self._has_failed = True  # until the lock is ours
        output = self.settings.output
        with plain_errors():
            locks.claim_run(output / WORK)
            if not self._workflow.local_exec:
                slurm_jobs.prepare_environment(self._slurm_config)
            slurm_jobs.refuse_running_jobs(output / WORK)
            locks.await_stages(output / WORK)
            if self._receipts.read() != self._seen:
                raise DepthboundError(f"another run has just changed {output}; run again")
            for path in self._store.repair():
                say(f"A damaged store file was set aside as {path}; its cases are solved again")
            obstacles.adopt_results(output)
            self.settings.freeze(self._workflow.config_settings)
        self._has_failed = False
        slurm_jobs.follow_jobs(self._screen.explain, output.glob("logs/*.log"))
        handle_signals(self._interrupt, signal.SIGINT, signal.SIGTERM)

    def _interrupt(self, *_: Any) -> None:
        """On SIGTERM, Snakemake would wait for the whole sweep. Treat it like Ctrl-C."""
        self._has_failed = True
        self._screen.explain("Stopping. The same command goes on from here.")
        launcher.stop_stages()
        raise KeyboardInterrupt

    def stage(
        self, function: Callable, input: Any, output: Any, params: Any, log: Any, **others: Any
    ) -> None:
        """Run the stage with the job's inputs, outputs and parameters, which are passed by name."""
        if not self._has_begun:
            self._fail("first", "leave out --no-hooks, and call RUN.begin() in your own `onstart`")
        inputs, outputs = ({k: Path(str(v)) for k, v in each.items()} for each in (input, output))
        arguments = function, self.settings, inputs, outputs, dict(params.items())
        if fault := launcher.call(partial(stages.signed, *arguments, **others), Path(log[0])):
            self._fail(function.__name__, fault)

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
        spare_the_collector()  # or Python spends a quarter of a second on garbage as it exits
        if not self._has_begun and not self._workflow.dag.forcerules:
            say("Nothing to be done")
        if not self._has_failed and all(map(self._holds, obstacles.STAGES)):
            written = self._workflow.get_rule("report").output
            sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
            print(f"\n{Path(written.answer).read_text('utf-8')}\n\nReport: {written.page}")
