"""report.html: one file that makes no outside request."""

import json
from base64 import b64encode
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from depthbound import limits
from depthbound.files import replacing
from depthbound.report import description, markup
from depthbound.report.answer import depth_answer, sentences
from depthbound.report.table_answer import paragraphs
from depthbound.report.tables import Captioned, build_tables
from depthbound.results.contest import is_validated
from depthbound.results.query import to_frame
from depthbound.results.read import config_of, tables_of
from depthbound.study.case import AXES, SEED_AXES
from depthbound.study.config import Config
from depthbound.training.solution import Status

POOL_ABOVE = 300  # cases
SHOWN_ROWS = 100  # until the reader asks for all; hidden rows cost the browser no layout
SHOWN_SENTENCES = 12


def _pooled(cases: pd.DataFrame) -> Captioned:
    keys = [name for name in cases if name in AXES and name not in SEED_AXES]
    results = [name for name in cases if name not in (*AXES, "case", "status")]
    failed = cases["status"] == Status.FAILED
    reachable = [name for name in results if name.startswith(("bound_", "depth_"))]
    values = cases.fillna(dict.fromkeys(reachable, np.inf)).assign(failed=failed)
    values.loc[failed, results] = np.nan
    groups = values.groupby(keys)
    counts = groups.agg(seeds=("case", "size"), failed=("failed", "sum"))
    if "depth_witness" in cases:
        counts["zero_risk"] = cases.groupby(keys)["depth_witness"].count()
    caption = (
        'Cases pooled over their seeds: medians, with "not reached" counted as infinite. '
        "tables/cases.csv has each case."
    )
    return Captioned(
        caption, counts.join(groups[results].median().replace(np.inf, np.nan)).reset_index()
    )


def _short(values: list) -> list | dict:
    first, count = values[0], len(values)
    is_run = count > 4 and isinstance(first, int) and values == list(range(first, first + count))
    return {"from": first, "to": values[-1]} if is_run else values


def _settings(config: Config) -> str:
    """The config as YAML, without the axes that have their defaults."""
    settings = json.loads(config.as_json())
    grids = [json.loads(grid.model_dump_json(exclude_defaults=True)) for grid in config.sweep]
    settings["sweep"] = [{axis: _short(values) for axis, values in grid.items()} for grid in grids]
    return yaml.safe_dump(
        settings, sort_keys=False, default_flow_style=None, allow_unicode=True, width=100
    )


def write_report(study: xr.Dataset, folder: Path, target: Path) -> list[str]:
    """Write the page, and return the lines that a run ends with."""
    config, facts, tables = config_of(study), tables_of(study), build_tables(study)
    frame = to_frame(study)
    answers, others = paragraphs(study, frame), frame[~is_validated(study, frame)]
    if len(others):
        answer = depth_answer(others, config.bounds.epsilon)
        answers += [[each] for each in sentences(answer, facts, config.bounds.accuracy)]
    both = [*facts.items(), *tables_of(study, "fixed").items()]
    notices = list(dict.fromkeys(line for each in both for line in description.notices(*each)))
    cases = tables["cases"].frame
    if len(cases) > POOL_ABOVE and any(axis in cases for axis in SEED_AXES):
        tables["cases"] = _pooled(cases)
    figures = [
        (caption, b64encode((folder / f"{name}.png").read_bytes()).decode())
        for name, caption in json.loads((folder / "index.json").read_text()).items()
    ]
    environment = Environment(
        loader=PackageLoader("depthbound.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("report.html").render(
        name=target.resolve().parent.name,
        answers=answers,
        notices=notices,
        speaks_of_risk=len(others) > 0,
        statuses=cases["status"].value_counts().to_dict(),
        tables=tables,
        figures=figures,
        descriptions=[
            description.describe(name, each, limits.COLUMNS) for name, each in facts.items()
        ],
        settings=_settings(config),
        versions=json.loads(study.attrs["versions"]),
        markup=markup,
        shown_rows=SHOWN_ROWS,
        shown_sentences=SHOWN_SENTENCES,
    )
    with replacing(target) as path:
        path.write_text(page, "utf-8")
    more = len(answers) - SHOWN_SENTENCES
    lines = ["\n  ".join(answer) for answer in answers[:SHOWN_SENTENCES]]
    return lines + [f"The report has {more:,} more answers."] * (more > 0) + notices
