"""What a table's nets say of the rows that they have not seen, as the archive's variables."""

import numpy as np

from depthbound.analysis.predictions import Predictions, softmax
from depthbound.analysis.scores import SCORES, Scoring
from depthbound.data.samples import Samples
from depthbound.model.tasks import Task
from depthbound.results.archive import schema
from depthbound.results.measuring.batches import Batch
from depthbound.results.solves.record import Record
from depthbound.study.posing import Tables
from depthbound.study.training import rows_of, validation_rows


def validation_run(record: Record, tables: Tables) -> Predictions:
    assert record.validation is not None
    rows = validation_rows(record.case, tables[record.case.dataset, record.case.head])
    return rows.calibrated(record.validation)


def _of_one(record: Record, tables: Tables, task: Task, test: Samples | None) -> dict:
    dataset, said = tables[record.case.dataset, record.case.head], np.asarray(record.validation)
    runs = {"validation": validation_run(record, tables)}
    results: dict = {"temperature": runs["validation"].temperature(said)}
    if test:
        outputs = record.net.outputs(test.inputs)
        rows = rows_of(dataset, [np.flatnonzero(dataset.is_test)])
        is_calibrated = said.ndim > 1
        runs["test"] = rows.saying(
            softmax(task.said(outputs) / results["temperature"])
            if is_calibrated
            else task.predict(outputs)
        )
    shown = Scoring.of(dataset.scoring, dataset.table.has_classes).for_runs([*runs.values()]).shown
    for kind, run in runs.items():
        in_units = run.decoded(dataset.labelling.mean, dataset.labelling.scale)
        results[f"{kind}_score"] = shown.of(in_units)
        results |= {f"{kind}_{name}": SCORES[name].of(run) for name in schema.SIDE_SCORES}
        arrays = {name: getattr(run, field) for name, field in schema.ROW_FIELDS.items()}
        results |= {f"{kind}_{name}": each for name, each in arrays.items() if each is not None}
    return results


def unseen_results(batch: Batch, task: Task, test: Samples | None) -> dict[str, list]:
    tests = map(Samples, *test) if test else [None] * len(batch.records)
    found = [_of_one(record, batch.tables, task, own) for record, own in zip(batch.records, tests)]
    return {name: [each[name] for each in found] for name in found[0]}
