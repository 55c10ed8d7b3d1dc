"""The files of one run. Their names hold digests of the settings that they depend on.

So exactly the right stages run again, even without Snakemake's own records.
"""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from depthbound.files import replacing
from depthbound.study.case import digest
from depthbound.study.config import Config
from depthbound.study.study import Study
from depthbound.version import __version__

VARIABLE = "DEPTHBOUND_PLAN"  # carries the plan to stages and Slurm jobs

_SUFFIXES = {
    "datasets": "pickle",
    "solve": "json",
    "bounds": "pickle",
    "paths": "pickle",
    "archive": "done",
}


@dataclass(frozen=True)
class Plan:
    folder: str  # the output
    digests: dict[str, str]
    has_work: bool  # whether any case is unsolved
    run_id: str

    @classmethod
    def of(cls, study: Study, has_work: bool) -> "Plan":
        config = study.config
        facts = [[key, each.as_json()] for key, each in study.facts.items()]
        cases = digest([__version__, list(study.cases)])
        digests = {
            "datasets": digest([cases, facts]),
            "solve": cases,
            "bounds": digest([cases, config.bounds.model_dump_json()]),
            "paths": digest([cases, config.paths.model_dump_json()]),
            "archive": digest([cases, facts, config.as_json()]),
        }
        return cls(str(config.output), digests, has_work, os.urandom(8).hex())

    @classmethod
    def inherited(cls) -> "Plan":
        return cls(**json.loads(os.environ[VARIABLE]))

    def bequeath(self) -> None:
        os.environ[VARIABLE] = json.dumps(asdict(self))

    @property
    def output(self) -> Path:
        return Path(self.folder)

    @staticmethod
    def work_in(output: Path) -> Path:
        return output / ".work"

    @property
    def work(self) -> Path:
        return self.work_in(self.output)

    @property
    def frozen_config(self) -> Path:
        """Stages read this copy, so that editing the config does not reach a run under way."""
        return self.work / "config.json"

    @property
    def latest_run(self) -> Path:
        return self.work / "run-id"

    @property
    def answer(self) -> Path:
        return self.work / "answer.txt"

    def has_current_answer(self) -> bool:
        if not (self.answer.exists() and (self.output / "report.html").exists()):
            return False
        return self.answer.stat().st_mtime_ns >= self.frozen_config.stat().st_mtime_ns

    def file(self, stage: str) -> Path:
        return self.work / f"{stage}-{self.digests[stage]}.{_SUFFIXES[stage]}"

    def remove_outdated(self) -> None:
        for stage in self.digests:
            for path in self.work.glob(f"{stage}-*"):
                if path != self.file(stage) or (stage == "solve" and self.has_work):
                    path.unlink()

    def freeze(self, config: Config) -> None:
        """The archive lists the frozen config as an input, so renewing it marks that as old."""
        texts = {self.latest_run: self.run_id}
        if self.has_work or not (self.file("archive").exists() and self.frozen_config.exists()):
            texts[self.frozen_config] = config.as_json()
        for file, text in texts.items():
            with replacing(file) as path:
                path.write_text(text, "utf-8")
