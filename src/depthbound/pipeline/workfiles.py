"""The files between the stages: arrays and JSON in a zip. Reading one never runs code."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from depthbound.data.datasets import BY_HEAD
from depthbound.data.facts import Facts
from depthbound.data.splits import Split
from depthbound.data.tables import Table
from depthbound.files import replacing
from depthbound.study.posing import Tables


def save(target: Path, value: Any) -> None:
    arrays: dict[str, Any] = {}

    def place(array: np.ndarray) -> dict:
        if array.dtype == object:
            return {"\0text": array.tolist()}
        arrays[name := str(len(arrays))] = array
        return {"\0array": name}

    text = json.dumps(value, default=place).encode()
    with replacing(target) as path, path.open("wb") as file:
        np.savez(file, json=np.frombuffer(text, np.uint8), **arrays)


def load(source: Path) -> Any:
    with np.load(source, allow_pickle=False) as arrays:

        def restore(node: dict) -> Any:
            if "\0text" in node:
                return np.array(node["\0text"], object)
            return arrays[node["\0array"]] if "\0array" in node else node

        return json.loads(arrays["json"].tobytes(), object_hook=restore)


def save_tables(target: Path, tables: Tables, parsed: str) -> None:
    """With the digest `parsed`, the file changes whenever a plugin does, and later stages rerun."""
    entries = []
    for key, each in tables.items():
        rows = each.labels, each.split, each.copies, each.wild
        entries.append([key, vars(each.table), *rows, each.facts.as_json()])
    save(target, [entries, parsed])


def load_tables(source: Path) -> Tables:
    tables = {}
    for (name, head), table, labels, split, copies, wild, stored in load(source)[0]:
        facts = Facts.from_json(stored)
        rest = facts.labelling, labels, Split(*split), copies, wild, facts.scoring
        tables[name, head] = dataset = BY_HEAD[head](Table(**table), *rest)
        vars(dataset).update(facts=facts, encoding=facts.encoding)  # as if cached
    return tables
