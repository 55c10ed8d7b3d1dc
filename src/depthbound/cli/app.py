"""The command line. Each command imports its own libraries, so that help comes at once."""

import signal
import sys
import warnings
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from depthbound.errors import DepthboundError, message_of
from depthbound.version import __version__

if TYPE_CHECKING:
    from depthbound.study.study import Study

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Archive = Annotated[Path, Argument(help="archive.nc, or the folder that holds it.")]
Config = Annotated[Path, Argument(help="The study's config file.")]
Filters = Annotated[
    list[str] | None,
    Argument(metavar="[NAME=VALUE]...", help="Such as depth=5, depth=5,10 or depth=2..8."),
]
Output = Annotated[
    Path | None, Option(help="The study's folder, if the run had --config output=DIR.")
]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", help="The study's plugin, if its net needs one. It is run."),
]
Style = Annotated[Format, Option("--format")]
Missing = Annotated[
    list[str] | None, Option(help="A spelling of no value, or '' for none. Repeatable.")
]
Separator = Annotated[str | None, Option(help="Between cells, such as ';' or tab.")]
Decimal = Annotated[str | None, Option(help="The decimal mark.")]
Encoding = Annotated[str | None, Option(help="Such as cp1252. By default utf-8.")]
Sheet = Annotated[str | None, Option(help="The sheet of a workbook.")]


def _given(**options: object) -> dict:
    return {name: value for name, value in options.items() if value is not None}


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"depthbound {__version__}")
        raise typer.Exit


@app.callback()
def _main(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """How many layers does a residual net need?"""


def _study(config: Path | None, output: Path | None) -> "Study":
    from depthbound.pipeline.loading import load_study

    return load_study([config] if config else [], {"output": output})


@app.command()
def init(
    table: Annotated[Path | None, Option(help="A CSV, Excel or Parquet file to study.")] = None,
    label: Annotated[str | None, Option(help="Its column to predict.")] = None,
    task: Annotated[str | None, Option(help="classification or regression.")] = None,
    ignore: Annotated[list[str] | None, Option(help="A column to leave out. Repeatable.")] = None,
    categories: Annotated[
        list[str] | None, Option(help="A column of categories. Likewise.")
    ] = None,
    group: Annotated[str | None, Option(help="The column that names subjects, or none.")] = None,
    time: Annotated[str | None, Option(help="The column that orders the rows, or none.")] = None,
    scoring: Annotated[str | None, Option(help="The score to choose by, such as auc.")] = None,
    missing: Missing = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    slurm: Annotated[bool, Option("--slurm", help="Also write a Slurm profile to edit.")] = False,
) -> None:
    """Write a commented starter config. With --table, read the table and write its settings."""
    from depthbound.cli.starter import initialise

    settings = _given(path=table, label=label, task=task, ignore=ignore, categories=categories)
    settings |= _given(group=group, time=time, scoring=scoring)
    settings |= _given(
        missing=missing, separator=separator, decimal=decimal, encoding=encoding, sheet=sheet
    )
    print(*initialise(settings, slurm), sep="\n")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run the study in config.yaml, with any Snakemake options.

    For example --configfile FILE, --config output=DIR, --cores 4, --profile slurm or --dry-run.
    """
    from depthbound.cli.project import run_workflow

    run_workflow(context.args)


@app.command()
def status(
    config: Annotated[Path | None, Argument(help="By default the one that run takes.")] = None,
    output: Output = None,
) -> None:
    """Count solved, failed and pending cases, and cost the rest."""
    from depthbound.report.status import describe_status

    print(describe_status(_study(config, output)))


@app.command()
def snapshot(
    config: Config,
    file: Annotated[Path, Argument(help="The .nc file to write.")],
    output: Output = None,
) -> None:
    """Write an archive of what is solved so far."""
    from depthbound.cli.snapshot import write_snapshot

    study = _study(config, output)
    print(f"Wrote {write_snapshot(study, file):,} of {len(study.cases):,} cases to {file}")


@app.command()
def query(
    archive: Archive,
    filters: Filters = None,
    columns: Annotated[str | None, Option(help="Such as depth,risk,bound_transfer_linf.")] = None,
    style: Style = Format.table,
) -> None:
    """List the cases that pass the filters."""
    from depthbound.cli import explore

    sys.stdout.write(explore.query(explore.filtered(archive, filters or []), columns, style))


@app.command()
def plot(
    archive: Archive,
    filters: Filters = None,
    output: Annotated[Path, Option(help="The folder to draw in.")] = Path(),
    plugins: Plugins = None,
) -> None:
    """Draw the figures of one case: for a table, the chosen one."""
    from depthbound.cli import explore
    from depthbound.report.figures.one_case import case_sketches
    from depthbound.results.archive.picking import chosen_case

    selected = explore.filtered(archive, filters or [], plugins)
    for sketch in case_sketches(selected, chosen_case(selected)):
        output.mkdir(parents=True, exist_ok=True)
        sketch.save(output)
        print(output / f"{sketch.name}.png", output / f"{sketch.name}.pdf", sep="\n")


@app.command()
def predict(
    archive: Archive,
    table: Annotated[Path, Argument(help="Rows with the training table's feature columns.")],
    filters: Filters = None,
    crop: Annotated[bool, Option("--crop", help="Stop at the net's depth_witness.")] = False,
    crop_accurate: Annotated[
        bool, Option("--crop-accurate", help="Stop at its depth_accurate.")
    ] = False,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add each class's probability.")
    ] = False,
    missing: Missing = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    style: Style = Format.csv,
    plugins: Plugins = None,
) -> None:
    """Predict new rows with the chosen net, or with the one that the filters leave."""
    from depthbound.cli import explore
    from depthbound.study.config import SheetConfig
    from depthbound.study.loading import validated

    if crop and crop_accurate:
        raise DepthboundError("give only one of --crop and --crop-accurate")
    options = _given(
        missing=missing, separator=separator, decimal=decimal, encoding=encoding, sheet=sheet
    )
    dialect = validated(SheetConfig, options, "predict").dialect
    depth = "depth_witness" if crop else "depth_accurate" if crop_accurate else None
    selected = explore.filtered(archive, filters or [], plugins)
    with warnings.catch_warnings(record=True) as caught:
        predicted = explore.predict(selected, table, dialect, depth, probabilities)
    sys.stdout.write(explore.FORMATS[style](predicted))
    for warning in caught:
        print(f"Warning: {warning.message}", file=sys.stderr)


@app.command()
def export(
    archive: Archive,
    file: Annotated[Path, Argument(help="The .onnx file to write.")],
    filters: Filters = None,
    plugins: Plugins = None,
) -> None:
    """Write the chosen net, or the one that the filters leave, as ONNX that takes raw columns."""
    from depthbound.api import exporting
    from depthbound.cli import explore

    exporting.export(explore.filtered(archive, filters or [], plugins), file)
    print(f"Wrote {file}")


def main() -> None:
    if hasattr(signal, "SIGPIPE"):  # which Windows lacks
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when `head` has read enough
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (DepthboundError, OSError) as error:
        sys.exit(f"Error: {message_of(error)}")
