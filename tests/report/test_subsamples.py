from math import nan

import pandas as pd

from depthbound.report import subsamples
from depthbound.report.answer import TASK
from depthbound.study.case import Case


def frame(rows, *names):
    usual = {axis: Case._field_defaults[axis] for axis in TASK}
    return pd.DataFrame([usual | dict(zip(("turns", "samples", *names), row)) for row in rows])


def test_each_size_is_held_against_the_largest_set_of_its_own_task():
    bounds = [(1, 10, 2.5), (1, 10, 7), (1, 20, 3), (1, 30, nan), (1, 90, 5), (3, 10, 1)]
    cases = frame([*bounds, (2, 10, 3.5), (2, 20, 9), (2, 50, nan)], "bound_transfer_worst")
    depths = [(1, 10, 1, 1), (1, 90, 2, 3), (2, 50, 4, nan), (3, 10, 1, 1)]
    answer = frame(depths, "depth_floor", "depth_witness").assign(seeds=1, witness_seeds=1)
    table = subsamples.comparison(cases.assign(bound_transfer_linf=3.0), answer)
    assert table["covers_worst"].tolist() == ["no", "yes", "no bound", "no", "unknown"]
    assert table["covers_linf"].tolist() == ["yes", "yes", "yes", "no", "no"]
    assert (
        "On 90 samples of spiral with turns 1, zero risk takes at most 3 layers. The bound from 20 "
        "samples covers that. The bound from 10 samples falls short. On 30 samples there is no "
        "bound. On 50 samples of spiral with turns 2, no net reached zero risk."
    ) in subsamples.caption(table, 1)
