"""How far a study is, and what the rest will cost."""

from collections import Counter
from datetime import timedelta

from depthbound.errors import DepthboundError
from depthbound.report.description import describe, notices
from depthbound.results.solves.record import LISTED_FAILURES
from depthbound.results.solves.store import Store
from depthbound.study import estimates
from depthbound.study.study import Study


def describe_status(study: Study) -> str:
    store = Store(study.config.output)
    stored = store.records_of(study)
    records = list(stored.values())
    solved = [record for record in records if not record.failed]
    failed = [record for record in records if record.failed]
    pending = [case for key, case in study.cases.items() if key not in stored]
    statuses = ", ".join(
        f"{count:,} {name}" for name, count in Counter(r.status for r in solved).items()
    )
    tables = {name: facts for (name, _), facts in study.facts.items()}
    lines = [
        *(
            line
            for name, facts in tables.items()
            for line in (*describe(name, facts), *notices(name, facts))
        ),
        f"{len(study.cases):,} cases in {study.config.output}",
        f"solved:  {len(solved):,}" + (f" ({statuses})" if solved else ""),
        f"failed:  {len(failed):,}",
        *(f"  {record.describe()}" for record in failed[:LISTED_FAILURES]),
        f"pending: {len(pending):,}",
        *(f"damaged: {path}; the next run sets it aside" for path in store.damaged),
    ]
    if rest := set(map(study.solved_as, pending + [record.case for record in failed])):
        # One second of prior keeps a few odd cases from deciding the pace.
        pace = (1 + sum(r.cpu_seconds for r in solved)) / (
            1 + sum(estimates.seconds(r.case) for r in solved)
        )
        seconds = [pace * estimates.seconds(case) for case in rest]
        total, longest = (timedelta(seconds=max(1, round(s))) for s in (sum(seconds), max(seconds)))
        memory = max(map(estimates.memory, rest)) // 2**20
        lines.append(
            f"The rest takes roughly {total} of CPU time (h:mm:ss), shared among the cores."
        )
        lines.append(
            f"Its longest case takes about {longest}, and its largest up to {memory:,} MB."
        )
    try:
        study.refuse_oversized()
    except DepthboundError as error:
        lines.append(f"A run would be refused. {error}")
    return "\n".join(lines)
