"""Makes Ray's workers sleep before each solve, which keeps a run alive at no cost in CPU time."""

import sys
import time

if any("default_worker.py" in argument for argument in sys.orig_argv):
    from depthbound.cluster import worker

    def sleep_and_solve(*arguments, solve=worker.solve_case):
        time.sleep(0.25)
        return solve(*arguments)

    worker.solve_case = sleep_and_solve
