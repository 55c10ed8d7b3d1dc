"""Compile an entry point of the kernels once, and keep it in the user's cache."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
from platformdirs import user_cache_path

from depthbound.files import checksum_of_source

_compiled: dict[tuple, Callable] = {}


@cache
def _cache_folder() -> Path:
    """Named by the source, because Numba misses an edit to a callee in another file.

    And by the processor, because a cluster's nodes may differ, and may not see each other's locks.
    """
    digest = sha256(checksum_of_source("training", "model").encode())
    processor = numba.config.CPU_NAME or get_host_cpu_name()
    digest.update(f"{processor} {get_host_cpu_features().flatten()}".encode())
    return user_cache_path("depthbound") / f"kernels-{digest.hexdigest()[:16]}"


def compiled(kernel: Any, *examples: Any, variant: str = "") -> Callable:
    """The kernel, for arguments of the same types as the examples. `variant` names those types."""
    if (kernel, variant) not in _compiled:
        _compiled[kernel, variant] = _load(kernel, examples, _cache_folder() / variant)
    return _compiled[kernel, variant]


def _load(kernel: Any, examples: tuple, folder: Path) -> Callable:
    signature = tuple(map(numba.typeof, examples))
    build = partial(numba.njit, signature, nogil=True, error_model="numpy", _nrt=False)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        # Under the lock one process compiles, and the others then read its cache.
        with FileLock(folder / "lock"):
            with suppress(Exception):  # a damaged cache raises whatever unpickling it may
                return build(cache=True)(kernel.py_func)
            for path in folder.rglob(f"*.{kernel.__name__}-*.nb[ic]"):
                path.unlink()
            return build(cache=True)(kernel.py_func)
    except OSError:  # a read-only or full home
        return build(cache=False)(kernel.py_func)
    finally:
        numba.config.CACHE_DIR = users_folder
