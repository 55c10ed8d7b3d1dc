"""The command line. Each command imports its own libraries, so that help comes at once."""

import signal
import sys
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
Style = Annotated[Format, Option("--format")]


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


def _study(config: Path, output: Path | None) -> "Study":
    from depthbound.pipeline.loading import load_study

    return load_study([config], {"output": output})


@app.command()
def init(
    table: Annotated[Path | None, Option(help="A CSV file to study.")] = None,
    label: Annotated[str | None, Option(help="Its column of class names.")] = None,
    slurm: Annotated[bool, Option("--slurm", help="Also write a Slurm profile to edit.")] = False,
) -> None:
    """Write a commented starter config."""
    from depthbound.cli.project import initialise

    written = " and ".join(map(str, initialise(table, label, slurm)))
    print(f"Wrote {written}. Edit as you like, then: depthbound run{' --profile slurm' * slurm}")


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run the study in config.yaml, with any Snakemake options.

    For example --configfile FILE, --config output=DIR, --cores 4, --profile slurm or --dry-run.
    """
    from depthbound.cli.project import run_workflow

    run_workflow(context.args)


@app.command()
def status(config: Config, output: Output = None) -> None:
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
) -> None:
    """Draw the figures of one case."""
    from depthbound.cli import explore
    from depthbound.report.figures.one_case import case_sketches

    study = explore.filtered(archive, filters or [])
    for sketch in case_sketches(study, explore.only_case(study)):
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
    separator: Annotated[str | None, Option(help="As under tables: in a config.")] = None,
    decimal: Annotated[str | None, Option(help="Likewise.")] = None,
    encoding: Annotated[str, Option(help="Likewise.")] = "utf-8",
    style: Style = Format.csv,
) -> None:
    """Classify new rows with one trained net."""
    from depthbound.cli import explore
    from depthbound.study.config import SheetConfig
    from depthbound.study.loading import validated

    if crop and crop_accurate:
        raise DepthboundError("give only one of --crop and --crop-accurate")
    options = validated(
        SheetConfig, {"separator": separator, "decimal": decimal, "encoding": encoding}, "predict"
    )
    depth = "depth_witness" if crop else "depth_accurate" if crop_accurate else None
    sys.stdout.write(
        explore.FORMATS[style](
            explore.predict(explore.filtered(archive, filters or []), table, options.dialect, depth)
        )
    )


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when `head` has read enough
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (DepthboundError, OSError) as error:
        sys.exit(f"Error: {message_of(error)}")
