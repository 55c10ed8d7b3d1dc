"""The files between the stages: arrays and JSON in a zip. Reading one never runs code."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from depthbound.data.datasets import Dataset
from depthbound.data.facts import Facts
from depthbound.data.tables import Table
from depthbound.files import replacing
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.case import Case
from depthbound.study.posing import Tables
from depthbound.training.solution import Status


def _save(target: Path, value: Any) -> None:
    arrays: dict[str, Any] = {}

    def place(array: np.ndarray) -> dict:
        if array.dtype == object:
            return {"\0text": array.tolist()}
        arrays[name := str(len(arrays))] = array
        return {"\0array": name}

    text = json.dumps(value, default=place).encode()
    with replacing(target) as path, path.open("wb") as file:
        np.savez(file, json=np.frombuffer(text, np.uint8), **arrays)


def _load(source: Path) -> Any:
    with np.load(source, allow_pickle=False) as arrays:

        def restore(node: dict) -> Any:
            if "\0text" in node:
                return np.array(node["\0text"], object)
            return arrays[node["\0array"]] if "\0array" in node else node

        return json.loads(arrays["json"].tobytes(), object_hook=restore)


def save_tables(target: Path, tables: Tables) -> None:
    entries = [
        [key, vars(each.table), each.labels, each.is_test, each.facts.as_json()]
        for key, each in tables.items()
    ]
    _save(target, entries)


def load_tables(source: Path) -> Tables:
    tables = {}
    for (name, head), table, labels, is_test, stored in _load(source):
        facts = Facts.from_json(stored)
        dataset = Dataset(Table(**table), head == "learned", facts.labelling, labels, is_test)
        vars(dataset).update(facts=facts, encoding=facts.encoding)  # as if cached
        tables[name, head] = dataset
    return tables


def _packed(cases: Iterable[Case]) -> list:
    """A sweep has few distinct cases but for its seeds."""
    kinds: dict[Case, int] = {}
    rows = [(kinds.setdefault(c._replace(seed=0), len(kinds)), c.seed) for c in cases]
    return [list(kinds), np.array(rows)]


def _unpacked(kinds: list[list], rows: np.ndarray) -> list[Case]:
    at = Case._fields.index("seed")
    return [Case._make([*kinds[k][:at], seed, *kinds[k][at + 1 :]]) for k, seed in rows.tolist()]


def save_cases(target: Path, cases: Iterable[Case]) -> None:
    _save(target, _packed(cases))


def load_cases(source: Path) -> list[Case]:
    return _unpacked(*_load(source))


_VECTORS = "parameters", "validation"


def save_records(target: Path, records: list[Record]) -> None:
    columns: dict[str, Any] = dict(zip(Record._fields, zip(*records)))
    for name in _VECTORS:
        vectors = [np.empty(0) if each is None else each for each in columns[name]]
        columns[name] = np.concatenate(vectors), np.cumsum(list(map(len, vectors)))
    _save(target, columns | {"case": _packed(columns["case"])})


def load_records(source: Path) -> list[Record]:
    columns = _load(source)
    for name in _VECTORS:
        joined, ends = columns[name][0], columns[name][1].tolist()
        columns[name] = [joined[a:b] if a < b else None for a, b in zip([0, *ends], ends)]
    columns |= {"case": _unpacked(*columns["case"]), "status": map(Status, columns["status"])}
    return list(map(Record, *columns.values()))


def save_columns(target: Path, columns: Columns) -> None:
    _save(target, columns)


def load_columns(source: Path) -> Columns:
    return Columns(*_load(source))
