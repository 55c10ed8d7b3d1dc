"""The kernels' entry points, compiled once and cached. Importing this module loads them."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from depthbound.training.kernels import gradient
from depthbound.training.kernels.gradient import Batch, Scratch
from depthbound.training.optimisers import quasi_newton


def _cache_folder() -> Path:
    """Named by the source, because Numba misses an edit to a callee in another file."""
    here = Path(__file__).parent
    sources = sorted([*here.rglob("*.py"), *(here.parent / "model").glob("*.py")])
    digest = sha256(b"".join(path.read_bytes() for path in sources))
    return user_cache_path("depthbound") / f"kernels-{digest.hexdigest()[:16]}"


def _compile(cache: bool) -> list[Callable]:
    vector, matrix, cube = np.empty(1), np.empty((1, 1)), np.empty((1, 1, 1))
    batch = Batch(cube, cube, matrix, 1.0, 1.0, 1.0, 0, False)
    scratch = Scratch(cube, cube, cube, cube)
    examples: dict[Any, tuple] = {
        gradient.evaluate: (vector,),
        quasi_newton.bfgs: (cube, matrix, 0, 1.0),
        quasi_newton.limited_bfgs: (matrix, 0, 1.0),
    }
    options = {"cache": cache, "nogil": True, "error_model": "numpy"}
    return [
        numba.njit(tuple(map(numba.typeof, (batch, scratch, vector, *rest))), **options)(
            kernel.py_func
        )
        for kernel, rest in examples.items()
    ]


def _load() -> list[Callable]:
    folder, users_folder = _cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder)
    try:
        # Under the lock one process compiles, and the others then read its cache.
        with FileLock(folder / "lock"):
            return _compile(cache=True)
    except OSError:  # a read-only or full home
        return _compile(cache=False)
    finally:
        numba.config.CACHE_DIR = users_folder


evaluate, bfgs_descent, limited_bfgs_descent = _load()
