import json
import subprocess
import sys

import pytest
from harness import PATIENCE

SCRIPT = """
import json, sys, time
from pathlib import Path
from threading import Event
from depthbound.study.case import Case
from depthbound.study.study import Design
from depthbound.cluster import connection, slurm
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store

def note_the_time(cases, *_):
    start = time.time()
    time.sleep(0.5)
    return [Record.failure(cases[0], json.dumps([start, time.time()]))]

store = Store(Path(sys.argv[1]))
cases = [Case(samples=10**6, depth=depth) for depth in (10, 11, 12, 100)]
node = slurm.Node("", 3, int(2.5 * 2**30))
with connection.private_cluster([node], "", Event()):
    from depthbound.cluster.driver import Sweep
    Sweep(cases, {}, store, note_the_time).run(Event())
print(json.dumps({record.case.depth: record.message for record in store.read().values()}))
"""


@pytest.mark.slow
def test_large_cases_take_turns_and_one_that_fits_nowhere_fails(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path],
        capture_output=True,
        text=True,
        check=True,
        timeout=PATIENCE,
    )
    messages = json.loads(ran.stdout)
    assert "the largest node has 1.6 GB" in messages.pop("100")
    starts_and_ends = [
        moment for span in sorted(map(json.loads, messages.values())) for moment in span
    ]
    assert len(starts_and_ends) == 6
    assert starts_and_ends == sorted(starts_and_ends)
