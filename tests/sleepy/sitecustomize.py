"""Sends even quick cases through Ray, whose workers sleep before each solve.

That keeps a run alive at no cost in CPU time. They sleep on while the project has a file `held`.
"""

import os
import sys
import time
from pathlib import Path

if any("multiprocessing.forkserver" in argument for argument in sys.orig_argv):
    from depthbound.cluster import sweep

    sweep.QUICK_SECONDS = sweep.FEW_CASES_SECONDS = 0
    with Path(os.environ.get("SERVER_LOG", os.devnull)).open("a") as log:
        print(os.getpid(), file=log)

if "depthbound.cluster.member" in sys.orig_argv and os.environ.get("MEMBERS_FAIL"):
    os._exit(1)

if any("default_worker.py" in argument for argument in sys.orig_argv):
    from depthbound.cluster import worker

    def sleep_and_solve(*arguments, solve=worker.solve_case):
        time.sleep(0.25)
        while Path(os.environ["TEST_PROJECT"], "held").exists():
            time.sleep(0.1)
        return solve(*arguments)

    worker.solve_case = sleep_and_solve
