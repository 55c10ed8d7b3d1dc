"""Time every feature, and write a Markdown table for each section.

Usage: python benchmarks/run.py [SECTION ...]. The results go to results/benchmark/.
"""

import os
import sys
from pathlib import Path

# Before any library loads: peers get one thread, as we do, so that idle threads cost them nothing.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", NPROC="1")
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import confidence
import interfaces
import notebooks
import pandas as pd
import plugin
import scale
import shortening
import solvers
import steps
import tables

from depthbound.report.markup import columns_of, markdown

SECTIONS = {
    section.__name__: section
    for section in (
        solvers.paper,
        solvers.effort,
        solvers.shapes,
        solvers.stage_costs,
        solvers.large_stage_costs,
        steps.adam_step,
        plugin.own_activation,
        solvers.path_norms,
        tables.real_tables,
        confidence.confidence,
        tables.table_sizes,
        notebooks.estimators,
        notebooks.first_fit,
        notebooks.audit,
        shortening.shortening,
        shortening.guarantee,
        interfaces.python,
        interfaces.workflow,
        interfaces.sweep,
        interfaces.commands,
        scale.rebuild,
        scale.driver,
        scale.report,
    )
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"unknown sections {sorted(unknown)}; choose from {list(SECTIONS)}")
    folder = Path("results/benchmark").absolute()
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or SECTIONS:
        rows = []
        for row in SECTIONS[name](folder):
            print(name, *row.values(), file=sys.stderr)  # some sections take minutes
            rows.append(row)
        frame = pd.DataFrame(rows)
        table = markdown(frame, columns_of(frame), list(frame), SECTIONS[name].__doc__)
        (folder / f"{name}.md").write_text(table)
        print(f"## {name}\n\n{table}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
