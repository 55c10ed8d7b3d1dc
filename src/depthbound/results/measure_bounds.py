"""The bounds stage: what each stored net says about depth."""

from depthbound.analysis.summary import summarise
from depthbound.results.columns import Columns
from depthbound.results.record import Record
from depthbound.study.posing import held_out_samples, posed
from depthbound.study.study import Study
from depthbound.training.solution import Status


def measure_bounds(study: Study, records: list[Record]) -> Columns:
    settings, columns = study.config.bounds, Columns(len(records))
    for index, record in enumerate(records):
        if record.failed:
            continue
        case = record.case
        problem, task, labels = posed(case, study.tables)
        bounds = summarise(
            problem,
            record.net,
            task,
            labels,
            held_out_samples(case, study.tables),
            settings.metrics_for(case.cost),
            settings.epsilon,
            settings.accuracy,
            feasible=record.status != Status.INFEASIBLE,
        )
        columns.put(index, vars(bounds))
    return columns
