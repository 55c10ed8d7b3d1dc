"""Select one net on each training set by its error and its path penalty."""

import numpy as np

from depthbound.analysis.paths import covers
from depthbound.data.samples import Samples
from depthbound.results.record import Record
from depthbound.study.posing import fresh_samples, posed
from depthbound.study.study import Study
from depthbound.study.training import beside_labels


def _selection_score(study: Study, record: Record, fresh: Samples | None) -> float:
    """Never on test rows."""
    case = record.case
    if record.validation is not None:
        return beside_labels(case, study.tables[case.dataset, case.head], record.validation).score
    problem, task, labels = posed(case, study.tables)
    inputs, labels = fresh or (problem.inputs, labels)
    return task.score(task.predict(record.net.outputs(inputs)), labels)


def select_among(study: Study, rivals: dict[int, Record], root: dict[str, np.ndarray]) -> None:
    """Fill in the selection's results. `rivals` are by their index in those."""
    indexes = sorted(rivals, key=lambda index: rivals[index].case.depth)  # which breaks ties
    ranges = covers.winners(root["squared_error"][indexes], root["log10_risk_rate"][indexes])
    winners = [indexes[place] for place in ranges]
    root["log10_constant_from"][winners], root["log10_constant_to"][winners] = zip(*ranges.values())
    if len(rivals) > 1:
        fresh = fresh_samples(rivals[indexes[0]].case)
        root["selection_score"][winners] = [
            _selection_score(study, rivals[i], fresh) for i in winners
        ]
    if study.config.paths.constant:
        depths = [rivals[index].case.depth for index in indexes]
        selected = indexes[covers.select_penalised(root["log10_score"][indexes].tolist(), depths)]
    else:  # of equally good ones, the simplest
        selected = max(reversed(winners), key=root["selection_score"].__getitem__)
    root["selected"][selected] = 1
