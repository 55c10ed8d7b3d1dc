"""Every finished solve, in checksummed batch files that are written once and never changed.

A file is a zip of `records.json` (parameters, status and provenance) and `weights.f64` (in that
order, each net's weights, what it says of its validation rows, and its ramps, as little-endian
doubles). Its name starts with the format version.
"""

import json
import re
import time
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from depthbound.errors import DepthboundError
from depthbound.files import PARTIAL, replacing
from depthbound.results.archive.schema import FORMAT_VERSION, SOLVE
from depthbound.results.solves.record import Record
from depthbound.study.case import Case
from depthbound.study.study import Design
from depthbound.training.solution import Status

MOST_FILES = 100  # past which the smaller half are merged into one

_ANY_VERSION = re.compile(r"v(\d+)-\d{18,}\.\w+")  # with the time in nanoseconds
_READABLE = re.compile(r"v\d+-.*\.zip")  # a copy may have been renamed
_ARRAYS = "validation", "ramps"
_CASE_FIELDS, _RECORD_FIELDS = set(Case._fields), set(Record._fields)


class _DamagedError(Exception):
    pass


def _arrays(record: Record) -> dict[str, np.ndarray]:
    """The arrays that a record has besides its weights."""
    arrays = {name: getattr(record, name) for name in _ARRAYS}
    return {name: array for name, array in arrays.items() if array is not None and array.size}


def _facts(record: Record) -> dict:
    facts = {"case": record.case.unusual, **{name: getattr(record, name) for name in SOLVE}}
    return facts | {name: array.shape for name, array in _arrays(record).items()}


def write_records(target: Path, records: list[Record]) -> None:
    arrays = (a for r in records if not r.failed for a in (r.parameters, *_arrays(r).values()))
    with replacing(target) as path, zipfile.ZipFile(path, "w") as file:
        text = json.dumps(list(map(_facts, records)))
        file.writestr("records.json", text, zipfile.ZIP_DEFLATED, compresslevel=1)
        file.writestr("weights.f64", b"".join(np.asarray(each, "<f8").tobytes() for each in arrays))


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


def read_records(path: Path) -> list[Record]:
    (facts, weights), records = _unzip(path), []
    for entry in facts:
        entry.pop("layers", None)  # a placeholder in format 1
        if unknown := (entry["case"].keys() - _CASE_FIELDS) | (entry.keys() - _RECORD_FIELDS):
            raise DepthboundError(
                f"{path} is from a newer depthbound (it has {sorted(unknown)}); upgrade"
            )
        case, status, parameters = Case(**entry.pop("case")), Status(entry.pop("status")), None
        if status != Status.FAILED:
            size = case.architecture.with_ramps(entry.get("ramps", [0])[0]).size
            parameters, weights = weights[:size], weights[size:]
        for name in _ARRAYS:
            if shape := entry.get(name):  # a plain length in format 2
                size = np.prod(shape)
                entry[name], weights = weights[:size].reshape(shape), weights[size:]
        records.append(Record(case, parameters, status, **entry))
    return records


def _latest(records: Iterable[Record]) -> dict[Case, Record]:
    """Each case's latest record, except that a solution outranks any failure."""
    latest: dict[Case, Record] = {}
    for record in records:
        if latest.setdefault(record.case, record).failed:
            latest[record.case] = record
    return latest


def solves_needed(study: Design, found: dict[str, Record]) -> list[Case]:
    """The solves that the missing and the failed cases need."""
    needy = (case for key, case in study.cases.items() if key not in found or found[key].failed)
    return list(dict.fromkeys(map(study.solved_as, needy)))


class Store:
    """Anyone may read. Only the holder of the output's lock may `repair` and `add`."""

    def __init__(self, output: Path) -> None:
        self.folder = output / "store"
        self.damaged: list[Path] = []  # as of the last read

    def _files(self) -> list[Path]:
        paths = sorted(self.folder.glob("v*"))
        for path in paths:
            if (match := _ANY_VERSION.fullmatch(path.name)) and int(match[1]) > FORMAT_VERSION:
                raise DepthboundError(
                    f"{path} has store format version {match[1]}, but this depthbound reads up to "
                    f"version {FORMAT_VERSION}; upgrade it"
                )
        return [path for path in paths if _READABLE.fullmatch(path.name) and path.is_file()]

    def listing(self) -> list[tuple[str, int]]:
        """It changes whenever the store does, since no file is ever written twice."""
        return [(path.name, path.stat().st_size) for path in self._files()]

    def _records(self, files: Iterable[Path]) -> Iterator[Record]:
        self.damaged = []
        for path in files:
            try:
                yield from read_records(path)
            except _DamagedError:
                if _ANY_VERSION.fullmatch(path.name):  # else it is somebody else's
                    self.damaged.append(path)

    def read(self) -> dict[str, Record]:
        """The stored records, by case id."""
        return {case.id: record for case, record in self._by_case().items()}

    def _by_case(self) -> dict[Case, Record]:
        while True:
            files = self._files()
            try:
                return _latest(self._records(files))
            except FileNotFoundError:
                if files == self._files():  # else a running sweep has just merged it into another
                    raise

    def records_of(self, study: Design) -> dict[str, Record]:
        """By id in the study's order, without the cases that have no record yet."""
        stored, found = self._by_case(), {}
        for key, case in study.cases.items():
            record = stored.get(case)
            if (not record or record.failed) and (shared := study.solved_as(case)) != case:
                record = stored.get(shared, record)
            if record:
                found[key] = record._replace(case=case)
        return found

    def unsolved(self, study: Design) -> list[Case]:
        return solves_needed(study, self.records_of(study))

    def repair(self) -> list[Path]:
        """Drop half-written files, and set aside the damaged ones. Return where those are now."""
        for partial in self.folder.glob(f".v*.zip{PARTIAL}"):
            partial.unlink()
        aside = self.folder / "damaged"
        if self.damaged:
            aside.mkdir(exist_ok=True)
        return [path.rename(aside / path.name) for path in self.damaged]

    def _write(self, records: list[Record]) -> None:
        write_records(self.folder / f"v{FORMAT_VERSION}-{time.time_ns()}.zip", records)

    def add(self, records: list[Record]) -> None:
        if not records:
            return
        self._write(records)
        files = [path for path in self._files() if _ANY_VERSION.fullmatch(path.name)]
        if len(files) > MOST_FILES:
            smaller = sorted(sorted(files, key=lambda path: path.stat().st_size)[: len(files) // 2])
            self._write(list(_latest(self._records(smaller)).values()))
            for path in set(smaller) - set(self.damaged):
                path.unlink()
