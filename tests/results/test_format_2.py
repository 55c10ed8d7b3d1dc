"""A study of tables as release 0.2.0 left it. Its table has repeated rows and a wild cell."""

import io
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from harness import ROOT, archive_of, render, study

import depthbound
from depthbound.cli import explore
from depthbound.cluster.worker import solve_case
from depthbound.data.reading.dialect import Dialect
from depthbound.results.archive import schema
from depthbound.results.solves.store import Store


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Its config, with the changelog's step to get its nets."""
    shutil.copytree(ROOT / "tests/formats/2", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    step = re.search(r"```yaml\n(.*?)```", (ROOT / "CHANGELOG.md").read_text(), re.DOTALL)[1]
    step, config = (
        yaml.safe_load(io.StringIO(step)),
        yaml.safe_load((tmp_path / "config.yaml").open()),
    )
    for table in config["tables"].values():
        table |= step["tables"]["mine"]
    config["sweep"][0] |= step["sweep"][0]
    return {name: config[name] for name in ("tables", "sweep")}


def test_the_archive_opens_whole_and_predicts_as_it_did(settings, tmp_path):
    old = depthbound.open_archive(tmp_path)
    assert set(old.data_vars) == set(schema.ROOT) and set(old["stopping"].values) == {"never"}
    found = explore.predict(
        depthbound.select(old, dataset="kinds"), tmp_path / "table.csv", Dialect(), None, True
    )
    pd.testing.assert_frame_equal(found, pd.read_csv("predicted.csv"), check_dtype=False)
    assert "by the accuracy on validation rows" in render(old, tmp_path)[0]


def test_its_stored_cases_are_used_again_and_are_the_nets_that_we_would_train(settings, tmp_path):
    planned, store = study(**settings), Store(tmp_path)
    assert not store.unsolved(planned)
    records = list(store.records_of(planned).values())
    for record in records[:-1]:
        again = solve_case(record.case, planned.tables)
        np.testing.assert_allclose(again.parameters, record.parameters, atol=1e-3)

    old = depthbound.open_archive(tmp_path)
    records[0] = solve_case(records[0].case, planned.tables)  # one of each format, side by side
    new = archive_of(tmp_path, records, **settings)
    for name in ("validation_score", "test_score"):
        np.testing.assert_allclose(new[name], old[name], atol=1e-9)
    assert len(render(new, tmp_path)) >= 3
