"""Which files in an output folder are ours to replace. It may be `.`, and full of other things."""

import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from depthbound.errors import DepthboundError
from depthbound.pipeline.locks import RUN_LOCK
from depthbound.pipeline.receipts import WORK, Fingerprint, Receipts, head_of
from depthbound.report.folder import FIGURES, TABLES
from depthbound.results.schema import TITLE

ARCHIVE, REPORT = "archive.nc", "report.html"
LISTED = 10


def _is_archive(path: Path, was_used: bool) -> bool:
    import netCDF4

    try:
        with netCDF4.Dataset(path) as file:
            return getattr(file, "title", None) == TITLE
    except OSError:
        return was_used  # and has been cut since


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>Depth report: " in file.read(2048)


def _is_ours(path: Path, was_used: bool) -> bool:
    """By its looks, since no receipt speaks of it."""
    if not path.is_file():
        return False
    if path.suffix == ".log":
        return was_used
    return _is_archive(path, was_used) if path.name == ARCHIVE else _is_report(path)


def _strangers(output: Path, stages: Iterable[str]) -> Iterator[Path]:
    work, known = output / WORK, Receipts(output).fingerprints()
    was_used = (work / RUN_LOCK).exists() or any(output.glob("store/v*-*.zip"))
    if work.is_symlink() or (not was_used and any(work.glob("*"))):
        yield work
    yield from (path for path in work.glob("*") if path.is_symlink())
    for path in [output / ARCHIVE, output / REPORT, *(output / f"logs/{s}.log" for s in stages)]:
        if path not in known and os.path.lexists(path) and not _is_ours(path, was_used):
            yield path
    for kind, folder in ((TABLES, output / "tables"), (FIGURES, output / "figures")):
        ours = kind.ours_in(folder)
        for path in folder.glob("*"):
            if kind.may_write(path.name) and path.name not in ours and path not in known:
                yield path


def _is_deliverable(path: Path, output: Path) -> bool:
    return not path.is_relative_to(output / WORK) and path != output / ARCHIVE


def _overwritten(output: Path) -> Iterator[Path]:
    """Where a file of ours stood, one that does not even start as it did."""
    for path, was in Receipts(output).changed():
        if _is_deliverable(path, output) and not was.head.startswith(head_of(path)):
            yield path


def refuse_strangers(output: Path, stages: Iterable[str], sources: Collection[Path]) -> None:
    """`sources` are the files that the study reads."""
    written = {path.resolve() for path in Receipts(output).fingerprints()}
    read = [path for path in sources if path.resolve() in written]
    if paths := sorted({*_strangers(output, stages), *_overwritten(output), *read}):
        names = ", ".join(map(str, paths[:LISTED])) + ", ..." * (len(paths) > LISTED)
        raise DepthboundError(
            f"the results would replace what is not theirs: {names}. Move that, or choose another "
            "output. Nothing was changed"
        )


def keep_edits(output: Path) -> Iterator[tuple[Path, Path]]:
    """Copy each result that may have been edited, before it is made again."""
    for path, was in Receipts(output).changed():
        is_grown_archive = path == output / ARCHIVE and path.stat().st_size > was.size
        if is_grown_archive or (_is_deliverable(path, output) and path.stat().st_size):
            copy = output / "edited" / f"{Fingerprint.of(path).checksum:08x}-{path.name}"
            copy.parent.mkdir(exist_ok=True)
            if not os.path.lexists(copy):
                shutil.copy(path, copy)
            yield path, copy
