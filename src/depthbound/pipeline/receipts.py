"""The one record of what each stage made, and from what. It decides what may be replaced.

Snakemake's own records cannot tell a cut or edited file, and do not travel with the output.
"""

import json
import logging
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from depthbound.errors import DepthboundError
from depthbound.files import checksum_of_source, replacing, write_text
from depthbound.results.solves.store import Store
from depthbound.study.case import digest

WORK, RECEIPTS = ".work", ".receipts"
CODE = checksum_of_source()  # as this process loads it

log = logging.getLogger(__name__)


class Fingerprint(NamedTuple):
    size: int = -1  # which no file has
    checksum: int = 0
    modified: int = 0

    @classmethod
    def of(cls, path: Path) -> "Fingerprint":
        checksum, status = 0, path.stat()
        with path.open("rb") as file:
            while block := file.read(2**22):
                checksum = zlib.crc32(block, checksum)
        return cls(status.st_size, checksum, status.st_mtime_ns)

    def fits(self, path: Path) -> bool:
        """Whether the file is as recorded.

        It is read only if its time has changed, as after a copy.
        """
        if not path.is_file() or (status := path.stat()).st_size != self.size:
            return False
        return status.st_mtime_ns == self.modified or self.of(path).checksum == self.checksum


class Receipt(NamedTuple):
    key: str  # a digest of all that the stage depends on
    files: dict[str, Fingerprint]  # by their paths in the output


class Receipts:
    def __init__(self, output: Path) -> None:
        self._output, self._folder = output, output / RECEIPTS

    def read(self) -> dict[str, Receipt]:
        found = {}
        for path in sorted(self._folder.glob("*.json")):
            with suppress(
                ValueError, TypeError, LookupError, AttributeError, OSError
            ):  # as if none
                key, files = json.loads(path.read_bytes())
                inside = {k: v for k, v in files.items() if k[:1] != "/" and ".." not in k}
                prints = {k: Fingerprint(v[0], v[1], v[-1]) for k, v in inside.items()}
                found[path.stem] = Receipt(key, prints)
        return found

    def fingerprints(self) -> dict[Path, Fingerprint]:
        receipts = self.read().values()
        return {self._output / k: v for receipt in receipts for k, v in receipt.files.items()}

    def sign(self, stage: str, receipt: Receipt) -> None:
        write_text(self._folder / f"{stage}.json", json.dumps(receipt))

    def key(self, params: Mapping, inputs: Iterable[Path]) -> str:
        known = self.fingerprints()
        stored = Store(self._output).listing() if "store" in params else None
        return digest([CODE, params, stored, [known[p][:2] for p in inputs if p in known]])

    def holds(self, stage: str, params: Mapping, inputs: Iterable[Path]) -> bool:
        receipt = self.read().get(stage)
        if not receipt or receipt.key != self.key(params, inputs):
            return False
        return all(each.fits(self._output / name) for name, each in receipt.files.items())

    def keep_edit(self, path: Path, harmless: Iterable[Fingerprint]) -> None:
        """Copy a result that is about to go, unless it has one of these contents."""
        is_result = path.is_file() and not path.is_relative_to(self._output / WORK)
        if is_result and not any(each.fits(path) for each in harmless):
            copy = self._output / "edited" / f"{Fingerprint.of(path).checksum:08x}-{path.name}"
            if not os.path.lexists(copy):
                with replacing(copy) as partial:
                    shutil.copy(path, partial)
                log.warning("%s is not as a run left it, and is kept as %s", path, copy)

    @contextmanager
    def making(self, stage: str, params: Mapping, inputs: Iterable[Path]) -> Iterator[Path]:
        """Yield a folder in place of the output. Its files then replace the stage's last ones."""
        draft = self._output / WORK / "drafts" / stage
        shutil.rmtree(draft, ignore_errors=True)  # what a killed run left
        try:
            yield draft
            self._replace(stage, draft, self.key(params, inputs))
        except DepthboundError as error:  # which would name a file that no user ever sees
            raise DepthboundError(str(error).replace(str(draft), str(self._output))) from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _replace(self, stage: str, draft: Path, key: str) -> None:
        made = (path for path in draft.rglob("*") if path.is_file())
        new = {str(path.relative_to(draft)): Fingerprint.of(path) for path in made}
        old = self.read().get(stage, Receipt("", {})).files
        for name in old | new:
            self.keep_edit(self._output / name, [each[name] for each in (old, new) if name in each])
            (self._output / name).unlink(missing_ok=True)
        self.sign(stage, Receipt(key, new))  # first, so that a kill leaves no file unrecorded
        for name in new:
            with replacing(self._output / name) as partial:
                shutil.move(draft / name, partial)
