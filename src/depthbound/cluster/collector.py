"""Take results as they come: show the progress, and store them every few seconds."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from depthbound.cluster.progress import showing_progress
from depthbound.results.solves.record import Record
from depthbound.results.solves.store import Store
from depthbound.study.case import Case

SAVE_SECONDS = 2.0


@contextmanager
def collecting(cases: list[Case], store: Store) -> Iterator[Callable[[list[Record]], None]]:
    """What has been collected is stored, however the block ends."""
    unsaved: list[Record] = []
    saved_at = time.monotonic()

    def collect(records: list[Record]) -> None:
        nonlocal saved_at
        unsaved.extend(records)
        advance([record.case for record in records])
        if time.monotonic() - saved_at > SAVE_SECONDS:
            store.add(unsaved)
            unsaved.clear()
            saved_at = time.monotonic()

    with showing_progress(cases) as advance:
        try:
            yield collect
        finally:
            store.add(unsaved)
