"""Fan cases out over a connected Ray cluster, and store the results as they finish."""

import time
from collections import Counter, deque
from collections.abc import Callable
from functools import cache
from threading import Event
from typing import Any

import ray
from ray.exceptions import RayError

from depthbound.cluster.collector import collecting
from depthbound.cluster.connection import working_nodes
from depthbound.cluster.worker import solve_batch
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store
from depthbound.study import estimates, plugins
from depthbound.study.case import Case
from depthbound.study.posing import Tables

ATTEMPTS = 3  # for a case whose worker dies
SURVEY_SECONDS = 2.0
TASK_SECONDS = 0.3  # of estimated work, to which small cases are batched
TASKS_PER_CPU = 2  # one running and one queued, so that no core waits for the driver

Solver = Callable[[list[Case], Tables, list], list[Record]]


class Sweep:
    def __init__(
        self, cases: list[Case], tables: Tables, store: Store, solver: Solver = solve_batch
    ) -> None:
        self._waiting = deque(sorted(cases, key=estimates.seconds, reverse=True))
        self._store, self._tables = store, ray.put(tables)
        task = ray.remote(num_cpus=1, max_retries=0)(solver)
        self._task = cache(lambda memory: task.options(memory=memory))
        self._running: dict[Any, list[Case]] = {}
        self._deaths: Counter[Case] = Counter()
        self._survey()

    def _survey(self) -> None:
        """Count the cores and the memory again, since nodes come and go while a sweep runs."""
        nodes = [node["Resources"] for node in working_nodes()]
        self._surveyed_at = time.monotonic()
        self._cpus = max(1, int(sum(node["CPU"] for node in nodes)))
        self._most_memory = max((node.get("memory", 0) for node in nodes), default=float("inf"))

    def _batches_well(self, case: Case) -> bool:
        """A case goes alone if its time is hard to predict, or if it may have killed a worker."""
        return case.solver != "ipopt" and not self._deaths[case]

    def _next_batch(self) -> list[Case]:
        batch = [self._waiting.popleft()]
        # The batches shrink towards the end, so that the cores finish together.
        room = min(
            TASK_SECONDS / estimates.seconds(batch[0]), len(self._waiting) / (4 * self._cpus)
        )
        while (
            len(batch) + 1 <= room
            and self._batches_well(batch[0])
            and self._batches_well(self._waiting[0])
        ):
            batch.append(self._waiting.popleft())
        return batch

    def _submit(self) -> list[Record]:
        """Fill the queue. Return the failures of cases that fit on no node."""
        refused = []
        while self._waiting and len(self._running) < TASKS_PER_CPU * self._cpus:
            batch = self._next_batch()
            memory = max(map(estimates.memory, batch))
            if memory <= 2 * self._most_memory:  # an estimate is rounded up by at most two
                task = self._task(int(min(memory, self._most_memory)))
                self._running[task.remote(batch, self._tables, plugins.loaded)] = batch
            else:
                message = (
                    f"needs about {memory / 1e9:.1f} GB, but the largest node has "
                    f"{self._most_memory / 1e9:.1f} GB"
                )
                refused += [Record.failure(case, message) for case in batch]
        return refused

    def _collect(self, task: Any) -> list[Record]:
        batch = self._running.pop(task)
        try:
            records = ray.get(task)
        except RayError as error:
            self._deaths.update(batch)
            reason = (
                f"its worker died {ATTEMPTS} times ({type(error).__name__}: "
                f"{str(error).strip().splitlines()[-1]})"
            )
            self._waiting.extend(case for case in batch if self._deaths[case] < ATTEMPTS)
            return [
                Record.failure(case, reason) for case in batch if self._deaths[case] >= ATTEMPTS
            ]
        self._waiting.extendleft(reversed(batch[len(records) :]))
        return records

    def run(self, stop: Event) -> None:
        """Solve until every case has a record or `stop` is set. What has finished is saved."""
        with collecting(list(self._waiting), self._store) as collect:
            while (self._waiting or self._running) and not stop.is_set():
                if time.monotonic() - self._surveyed_at > SURVEY_SECONDS:
                    self._survey()
                records, tasks = self._submit(), list(self._running)
                if ray.wait(tasks, timeout=0.2)[0]:
                    for task in ray.wait(tasks, num_returns=len(tasks), timeout=0)[0]:
                        records += self._collect(task)
                collect(records)
