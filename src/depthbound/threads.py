"""Keep numerical libraries to one thread: the cases fill the cores, and results then repeat."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_lock, _limits, _users = Lock(), ExitStack(), 0


def _restore(before: dict[str, str]) -> None:
    for name in ONE_THREAD:
        os.environ.pop(name, None)
    os.environ.update(before)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded already, and those that load within the block.

    The limit is the whole process's, so the first thread sets it and the last one lifts it.
    """
    global _users
    with _lock:
        if not _users:
            _limits.callback(_restore, {k: os.environ[k] for k in ONE_THREAD if k in os.environ})
            os.environ.update(ONE_THREAD)
            _limits.enter_context(threadpool_limits(1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
