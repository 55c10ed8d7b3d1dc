"""A folder of generated files with an index. Other files in it are left alone."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from depthbound.files import replacing


@contextmanager
def indexed(folder: Path, names: list[str], suffixes: tuple[str, ...]) -> Iterator[dict[str, str]]:
    """Remove the last run's files. Yield the captions by name, to be filled in for index.json."""
    ledger = folder / ".generated"  # apart from the index, which Snakemake deletes before a run
    for name in ledger.read_text().split() if ledger.exists() else []:
        (folder / Path(name).name).unlink(missing_ok=True)
    with replacing(ledger) as path:
        path.write_text("\n".join(name + suffix for name in names for suffix in suffixes))
    captions: dict[str, str] = {}
    yield captions
    with replacing(folder / "index.json") as path:
        path.write_text(json.dumps(captions, indent=1))
