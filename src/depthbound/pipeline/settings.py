"""A run's config, and what follows from it. A job on a cluster gets a copy of both."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from depthbound.files import write_text
from depthbound.pipeline.loading import load_study
from depthbound.pipeline.needs import Needs
from depthbound.pipeline.receipts import WORK
from depthbound.study.case import digest
from depthbound.study.plugins import Plugin
from depthbound.study.study import Study

DERIVED = "_derived"  # the key in a job's config file for what the job cannot work out itself


def read_study(config_settings: Any) -> Study:
    """Snakemake's own reader keeps the last of two equal keys, and makes 2027_01 a number."""
    typed = dict(entry.split("=", 1) for entry in config_settings.config_args or ())
    overrides = dict(config_settings.config)
    if typed.get("output") and typed["output"][0] not in "'\"":
        overrides["output"] = typed["output"]
    return load_study(config_settings.configfiles, overrides)


class Settings(NamedTuple):
    config: dict
    parsed: str  # a digest of the cases, the plugins, and the tables' values however spelt
    unsolved: int
    needs: Needs
    plugins: list[Plugin]

    @classmethod
    def of(cls, study: Study, unsolved: int) -> "Settings":
        facts = [[key, each.as_json()] for key, each in study.facts.items()]
        return cls(
            json.loads(study.config.as_json()),
            digest([list(study.cases), facts, study.plugins]),
            unsolved,
            Needs.of(study),
            study.plugins,
        )

    @classmethod
    def of_job(cls, frozen: dict) -> "Settings":
        parsed, unsolved, needs, plugins = frozen[DERIVED]
        config = {key: value for key, value in frozen.items() if key != DERIVED}
        return cls(config, parsed, unsolved, Needs(*needs), list(map(Plugin._make, plugins)))

    @property
    def output(self) -> Path:
        return Path(self.config["output"])

    def freeze(self, config_settings: Any) -> None:
        """Snakemake reads the config again in each job. Give it a copy that no edit can reach.

        A queued job of an earlier run then finds its own copy gone, and exits.
        """
        for path in (self.output / WORK).glob("run-*.json"):
            path.unlink()
        frozen = self.output / WORK / f"run-{os.urandom(8).hex()}.json"
        write_text(frozen, json.dumps(self.config | {DERIVED: self[1:]}))
        config_settings.configfiles, config_settings.config_args = [frozen.absolute()], []
