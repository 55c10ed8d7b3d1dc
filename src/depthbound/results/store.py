"""Every finished solve, in checksummed batch files that are written once and never changed.

A file is a zip of `records.json` (parameters, status and provenance) and `weights.f64` (all nets'
layers in that order, as little-endian doubles). Its name starts with the format version.
"""

import json
import re
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from depthbound.errors import DepthboundError
from depthbound.files import PARTIAL, replacing
from depthbound.results.record import Record
from depthbound.study.case import Case

FORMAT_VERSION = 1
MOST_FILES = 100  # past which the smaller half are merged into one

_NAME = re.compile(r"v(\d+)-.*")


class _DamagedError(Exception):
    pass


def _encode(path: Path, records: list[Record]) -> None:
    facts = [
        {**record._asdict(), "case": record.case._asdict(), "layers": None} for record in records
    ]
    nets = [
        record.layers.astype("<f8").tobytes() for record in records if record.layers is not None
    ]
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("records.json", json.dumps(facts), zipfile.ZIP_DEFLATED)
        file.writestr("weights.f64", b"".join(nets))


def _unzip(path: Path) -> tuple[list[dict], np.ndarray]:
    with path.open("rb") as stream:  # a file that cannot be opened is not thereby damaged
        try:
            with zipfile.ZipFile(stream) as file:
                return json.loads(file.read("records.json")), np.frombuffer(
                    file.read("weights.f64"), "<f8"
                )
        except MemoryError:
            raise
        except Exception as error:  # zipfile raises many kinds on altered bytes
            raise _DamagedError from error


def _decode(path: Path) -> Iterator[Record]:
    facts, weights = _unzip(path)
    for entry in facts:
        if unknown := (entry["case"].keys() - Case._fields) | (entry.keys() - Record._fields):
            raise DepthboundError(
                f"{path} is from a newer depthbound (it has {sorted(unknown)}); upgrade"
            )
        case, layers = Case(**entry["case"]), None
        if entry["status"] != "failed":
            layers = weights[: case.weight_count].reshape(case.depth, case.width, -1)
            weights = weights[case.weight_count :]
        yield Record(**{**entry, "case": case, "layers": layers})


def _latest(records: Iterable[Record]) -> dict[str, Record]:
    """By case id. A solution outranks any failure."""
    latest: dict[str, Record] = {}
    for record in records:
        key = record.case.id
        if key not in latest or latest[key].failed:
            latest[key] = record
    return latest


class Store:
    """Anyone may read. Only the holder of the output's lock may `repair` and `add`."""

    def __init__(self, output: Path) -> None:
        self.folder = output / "store"
        self.damaged: list[Path] = []  # as of the last read

    def _files(self) -> list[Path]:
        matches = {path: _NAME.fullmatch(path.name) for path in sorted(self.folder.glob("v*"))}
        for path, match in matches.items():
            if match and int(match[1]) > FORMAT_VERSION:
                raise DepthboundError(
                    f"{path} has store format version {match[1]}, but this depthbound reads up to "
                    f"version {FORMAT_VERSION}; upgrade it"
                )
        return [path for path, match in matches.items() if match]

    def _records(self, files: Iterable[Path]) -> Iterator[Record]:
        self.damaged = []
        for path in files:
            try:
                yield from _decode(path)
            except _DamagedError:
                self.damaged.append(path)

    def read(self) -> dict[str, Record]:
        while True:
            files = self._files()
            try:
                return _latest(self._records(files))
            except FileNotFoundError:
                if files == self._files():  # else a running sweep has just merged it into another
                    raise

    def records_of(self, ids: Iterable[str]) -> list[Record]:
        """In that order, without the cases that have no record yet."""
        stored = self.read()
        return [stored[key] for key in ids if key in stored]

    def unsolved(self, cases: Mapping[str, Case]) -> list[Case]:
        """The cases that are missing or have failed."""
        stored = self.read()
        return [case for key, case in cases.items() if key not in stored or stored[key].failed]

    def repair(self) -> list[Path]:
        """Drop half-written files, and set aside the damaged ones. Return where those are now."""
        for partial in self.folder.glob(f".*{PARTIAL}"):
            partial.unlink()
        aside = self.folder / "damaged"
        if self.damaged:
            aside.mkdir(exist_ok=True)
        return [path.rename(aside / path.name) for path in self.damaged]

    def _write(self, records: list[Record]) -> None:
        with replacing(self.folder / f"v{FORMAT_VERSION}-{time.time_ns()}.zip") as path:
            _encode(path, records)

    def add(self, records: list[Record]) -> None:
        if not records:
            return
        self._write(records)
        files = self._files()
        if len(files) > MOST_FILES:
            smaller = sorted(sorted(files, key=lambda path: path.stat().st_size)[: len(files) // 2])
            self._write(list(_latest(self._records(smaller)).values()))
            for path in set(smaller) - set(self.damaged):
                path.unlink()
