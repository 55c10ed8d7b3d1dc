"""What each stage last made, and from what. Snakemake's own records cannot tell a cut file.

They also stay in the working directory, whereas these travel with the output.
"""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from depthbound.files import write_text
from depthbound.results.store import Store
from depthbound.study.case import digest
from depthbound.version import __version__

WORK = ".work"
HEAD_BYTES = 16


def head_of(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES).hex()


class Fingerprint(NamedTuple):
    size: int
    checksum: int
    head: str
    modified: int

    @classmethod
    def of(cls, path: Path) -> "Fingerprint":
        checksum, status = 0, path.stat()
        with path.open("rb") as file:
            while block := file.read(2**22):
                checksum = zlib.crc32(block, checksum)
        return cls(status.st_size, checksum, head_of(path), status.st_mtime_ns)

    def fits(self, path: Path) -> bool:
        """A file is read only if its time has changed, as a copy's has."""
        if not path.is_file() or (status := path.stat()).st_size != self.size:
            return False
        return status.st_mtime_ns == self.modified or self.of(path).checksum == self.checksum


class Receipt(NamedTuple):
    key: str
    files: dict[str, Fingerprint]  # by their paths in the output


class Receipts:
    def __init__(self, output: Path) -> None:
        self._output, self._folder = output, output / WORK / "receipts"

    def read(self) -> dict[str, Receipt]:
        found = {}
        for path in sorted(self._folder.glob("*.json")):
            with suppress(ValueError, TypeError, AttributeError, FileNotFoundError):  # as if none
                key, files = json.loads(path.read_bytes())
                found[path.stem] = Receipt(key, {k: Fingerprint(*v) for k, v in files.items()})
        return found

    def fingerprints(self) -> dict[Path, Fingerprint]:
        return {
            self._output / name: fingerprint
            for receipt in self.read().values()
            for name, fingerprint in receipt.files.items()
            if not name.startswith(("/", ".."))
        }

    def changed(self) -> Iterator[tuple[Path, Fingerprint]]:
        """The files that are there, but not as they were written."""
        return ((k, v) for k, v in self.fingerprints().items() if k.is_file() and not v.fits(k))

    def _key(self, params: Mapping, inputs: Iterable[Path]) -> str:
        known = self.fingerprints()
        stored = Store(self._output).listing() if "store" in params else None
        return digest([__version__, params, stored, [known[p][:2] for p in inputs if p in known]])

    def holds(self, stage: str, params: Mapping, inputs: Iterable[Path]) -> bool:
        receipt = self.read().get(stage)
        if not receipt or receipt.key != self._key(params, inputs):
            return False
        return all(each.fits(self._output / name) for name, each in receipt.files.items())

    def withdraw(self, stage: str) -> None:
        (self._folder / f"{stage}.json").unlink(missing_ok=True)

    def sign(
        self, stage: str, params: Mapping, inputs: Iterable[Path], written: Iterable[Path]
    ) -> None:
        files = {
            os.path.relpath(p, self._output): Fingerprint.of(p) for p in written if p.is_file()
        }
        write_text(self._folder / f"{stage}.json", json.dumps([self._key(params, inputs), files]))
