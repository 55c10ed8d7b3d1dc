"""report.html: one file that makes no outside request."""

import json
from base64 import b64encode
from pathlib import Path
from typing import NamedTuple

import xarray as xr
import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from depthbound import limits
from depthbound.files import write_text
from depthbound.report import description, markup, names, tables
from depthbound.report.folder import INDEX
from depthbound.report.grids import SHOWN_ROWS, PageTable, page_table
from depthbound.report.sections import ALL_BOUNDS_UP_TO, Sections
from depthbound.results.archive.query import varying
from depthbound.results.archive.read import tables_of
from depthbound.study.case import AXES
from depthbound.study.config import Config

PRINTED_ANSWERS = 12
SHOWN_ANSWERS = 4  # on the first screen


class _Figure(NamedTuple):
    caption: str
    image: str
    size: tuple[int, int]
    topic: str

    @classmethod
    def of(cls, path: Path, caption: str, case_ids: set[str]) -> "_Figure":
        topic = "net" if path.stem.split("_")[0] in case_ids else "study"
        topic = "paths" if path.stem.startswith(("complexity", "error_by", "sampling")) else topic
        with Image.open(path) as image:
            return cls(caption, b64encode(path.read_bytes()).decode(), image.size, topic)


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


def _grids(sections: Sections) -> dict[str, list[PageTable]]:
    """In the order of the page, so that a term is explained where it first appears."""
    frame, explained = sections.frame, set[str]()
    found = {
        "depths": sections.depths(),
        "cases": [sections.cases()],
        "paper": [tables.paper_tables(frame, sections.config.bounds.epsilon)["paper_comparison"]],
        "failures": [tables.failures(frame)],
    }
    return {
        k: [page_table(*each, explained) for each in v if len(each.frame)] for k, v in found.items()
    }


def write_report(archive: xr.Dataset, figure_folder: Path, target: Path) -> list[str]:
    """Write the page, and return the lines that a run ends with."""
    sections, facts = Sections(archive), tables_of(archive)
    frame, answers = sections.frame, sections.answers()
    both = [*facts.items(), *tables_of(archive, "fixed").items()]
    notices = list(dict.fromkeys(line for each in both for line in description.notices(*each)))
    captions, ids = json.loads((figure_folder / INDEX).read_bytes()), set(frame["case"].tolist())
    shown = sections.figures(list(captions))
    drawn = {name.split("_")[0] for name in shown} & ids
    constant = [axis for axis in AXES if axis not in varying(frame)]
    environment = Environment(
        loader=PackageLoader("depthbound.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = environment.get_template("report.html").render(
        name=figure_folder.parent.resolve().name,
        sections=sections,
        answers=answers,
        notices=notices,
        looseness=sections.looseness(),
        statuses={k: (v, names.STATUSES[k]) for k, v in frame["status"].value_counts().items()},
        grids=_grids(sections),
        constants={axis: markup.cell(frame[axis].iloc[0]) for axis in constant},
        figures=[_Figure.of(figure_folder / f"{n}.png", captions[n], drawn) for n in shown],
        unshown_figures=len(captions) - len(shown),
        drawn=sorted(drawn),
        undrawn=sorted(set(frame["dataset"]) - set(frame["dataset"][frame["case"].isin(drawn)])),
        descriptions=[description.describe(*each, limits.COLUMNS) for each in facts.items()],
        settings=_settings(sections.config),
        versions=json.loads(archive.attrs["versions"]),
        shown_rows=SHOWN_ROWS,
        shown_answers=SHOWN_ANSWERS,
        all_bounds_up_to=ALL_BOUNDS_UP_TO,
    )
    write_text(target, page)
    more = len(answers) - PRINTED_ANSWERS
    lines = ["\n  ".join(answer) for answer in answers[:PRINTED_ANSWERS]]
    if more > 0:
        lines.append(f"The report has {more:,} more answers.")
    return lines + notices
