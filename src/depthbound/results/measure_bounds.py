"""The bounds stage: what each stored net says about depth."""

from depthbound.analysis.summary import summarise
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.posing import held_out_samples, pose, training_samples
from depthbound.study.study import Study


def measure_bounds(study: Study, records: list[Record]) -> Columns:
    settings, columns = study.config.bounds, Columns(len(records))
    for index, record in enumerate(records):
        if record.failed:
            continue
        case = record.case
        samples = training_samples(case, study.tables)
        bounds = summarise(
            pose(case, samples),
            record.net,
            samples.labels,
            held_out_samples(case, study.tables),
            settings.costs(case.cost),
            settings.epsilon,
            settings.accuracy,
            feasible=record.status != "infeasible",
        )
        columns.put(index, vars(bounds))
    return columns
