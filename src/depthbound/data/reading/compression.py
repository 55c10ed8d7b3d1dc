"""The bytes of a file, unpacked as its suffixes say."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

from depthbound import limits
from depthbound.errors import DepthboundError

BLOCK_BYTES = 2**20  # one read of the whole limit would take that much memory


def _only(names: list[str]) -> str:
    if len(names) != 1:
        raise ValueError(f"it should hold one file, but has {names}")
    return names[0]


def _zip(stream: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(stream)
    files = [each.filename for each in archive.infolist() if not each.is_dir()]
    return archive.open(_only([name for name in files if not name.startswith("__MACOSX/")]))


def _tar(stream: IO[bytes]) -> Any:
    archive = tarfile.TarFile(fileobj=stream)
    return archive.extractfile(_only([each.name for each in archive if each.isfile()]))


def _zstandard(stream: IO[bytes]) -> IO[bytes]:
    import pyarrow

    return pyarrow.input_stream(stream, "zstd")


UNPACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstandard,
    ".zip": _zip,
    ".tar": _tar,
}


def uncompressed(path: Path) -> Path:
    """The name of the file within."""
    return uncompressed(path.with_suffix("")) if path.suffix.lower() in UNPACKERS else path


def contents_of(path: Path) -> bytes:
    with path.open("rb") as stream:
        name = path
        while unpack := UNPACKERS.get(name.suffix.lower()):
            stream, name = unpack(stream), name.with_suffix("")
        blocks = iter(partial(stream.read, BLOCK_BYTES), b"")
        contents = b"".join(islice(blocks, limits.TABLE_BYTES // BLOCK_BYTES + 1))
    if len(contents) > limits.TABLE_BYTES:
        raise DepthboundError(f"{path} is past the limit of {limits.TABLE_BYTES:,} bytes")
    return contents
