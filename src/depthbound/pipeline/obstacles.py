"""See what is in a run's way before any work. The output may be `.`, and full of other things."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from textwrap import shorten

from depthbound.errors import DepthboundError
from depthbound.pipeline.locks import RUN_LOCK
from depthbound.pipeline.receipts import RECEIPTS, WORK, Fingerprint, Receipt, Receipts
from depthbound.report.folder import RESULTS

STAGES = "datasets", "solve", "bounds", "paths", *RESULTS


def _named_as_results(output: Path, stage: str) -> list[Path]:
    folder, names = RESULTS[stage]
    return [path for path in (output / folder).glob("*") if names.fullmatch(path.name)]


def _obstacles(output: Path, sources: Collection[Path]) -> Iterator[Path]:
    work, receipts = output / WORK, Receipts(output)
    has_store = any(output.glob("store/v*-" + "[0-9]" * 18 + "*.zip"))
    if not has_store and not (work / RUN_LOCK).exists():
        yield from work.glob("*")
        yield from filter(os.path.lexists, (output / f"logs/{stage}.log" for stage in STAGES))
    yield from filter(Path.is_symlink, [work, *work.glob("*")])
    signed, known, read = receipts.read(), receipts.fingerprints(), set(map(Path.resolve, sources))
    for stage in RESULTS:
        may_be_ours = has_store and stage not in signed  # its receipt may have been lost
        for path in _named_as_results(output, stage):
            if path.resolve() in read or path.is_dir() or not (path in known or may_be_ours):
                yield path


def refuse_obstacles(output: Path, sources: Collection[Path]) -> None:
    """`sources` are the files that the study reads."""
    if paths := sorted(map(str, _obstacles(output, sources))):
        names = shorten(", ".join(paths), 500, placeholder=" ...")
        raise DepthboundError(
            f"the results would replace files that depthbound did not make: {names}. Move those, "
            "or choose another output. Nothing was changed"
        )


def adopt_results(output: Path) -> None:
    """Give every stage a receipt. Results that lack one count as edited, and so are never lost."""
    with suppress(OSError):  # where 0.2.0 kept them
        (output / WORK / "receipts").rename(output / RECEIPTS)
    receipts = Receipts(output)
    for stage in RESULTS.keys() - receipts.read().keys():
        names = (os.path.relpath(path, output) for path in _named_as_results(output, stage))
        receipts.sign(stage, Receipt("", dict.fromkeys(names, Fingerprint())))
