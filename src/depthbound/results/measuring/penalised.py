"""Select one net on each training set by its error and its path penalty."""

import numpy as np

from depthbound.analysis.paths import covers
from depthbound.analysis.scores import Scoring
from depthbound.model.tasks import task_for
from depthbound.results.measuring.unseen import validation_run
from depthbound.results.solves.record import Record
from depthbound.study.posing import Tables, source_of, training_samples


def _selection_score(record: Record, seed: int, tables: Tables) -> float:
    """The score on validation rows, fresh points or training rows, but never on test rows."""
    case = record.case
    if record.validation is not None:
        run = validation_run(record, tables)
        return Scoring.of(None, bool(run.classes)).shown.of(run)
    source = source_of(case, tables)
    inputs, labels = source.fresh(case._replace(seed=seed)) or training_samples(case, tables)
    task = task_for(source.dimensions.classes, case.loss.error)
    return task.score(task.predict(record.net.outputs(inputs)), labels)


def select_among(
    records: list[Record],
    tables: Tables,
    root: dict[str, np.ndarray],
    has_constant: bool,
    rivals: list[int],
) -> dict[tuple[str, int], float]:
    """The selection's results, by their names and by the indexes of their `rivals`."""
    rivals = sorted(rivals, key=lambda index: records[index].case.depth)  # which breaks ties
    ranges = covers.winners(root["squared_error"][rivals], root["log10_risk_rate"][rivals])
    results, winners = {}, [rivals[place] for place in ranges]
    for index, (low, high) in zip(winners, ranges.values()):
        results["log10_constant_from", index], results["log10_constant_to", index] = low, high
        if len(rivals) > 1:  # every rival is judged on the points of the first one's seed
            seed = records[rivals[0]].case.seed
            results["selection_score", index] = _selection_score(records[index], seed, tables)
    if has_constant:
        depths = [records[index].case.depth for index in rivals]
        selected = rivals[covers.select_penalised(root["log10_score"][rivals].tolist(), depths)]
    else:  # of equally good ones, the simplest
        selected = max(reversed(winners), key=lambda i: results.get(("selection_score", i), 0))
    return results | {("selected", selected): 1}
