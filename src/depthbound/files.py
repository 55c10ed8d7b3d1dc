"""Write files so that a reader sees the old one or the whole new one, and nothing between."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from depthbound.errors import DepthboundError

PARTIAL = ".partial"


def _sync(path: Path) -> None:
    """Windows syncs a file only if it is open for writing, and cannot open a folder."""
    if path.is_dir() and not hasattr(os, "O_DIRECTORY"):
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which then takes the place of `path` for good."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)  # or a link of that name would be followed
        yield partial
        _sync(partial)
        partial.replace(path)
        _sync(path.parent)
    except OSError as error:
        raise DepthboundError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if partial.exists():
            partial.unlink()


def write_text(target: Path, text: str) -> None:
    with replacing(target) as path:
        path.write_text(text, "utf-8")


def checksum_of_source(*packages: str) -> str:
    """A checksum of these subpackages' source, or of all of ours."""
    root, digest = Path(__file__).parent, sha256()
    for path in sorted(path for each in packages or ["."] for path in (root / each).rglob("*")):
        if path.suffix in (".py", ".csv", ".html", ".css", ".js") and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()
