"""A folder of generated files with an index. Other files in it are left alone."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from depthbound.errors import DepthboundError
from depthbound.files import write_text

INDEX = "index.json"
LEDGER = ".generated"  # apart from the index, which Snakemake deletes before a run


class Kind(NamedTuple):
    """The names are known ahead, so that a run can see what is in its way before any work."""

    names: str  # a regular expression
    suffixes: tuple[str, ...]

    def may_write(self, file: str) -> bool:
        stem, suffix = os.path.splitext(file)  # noqa: PTH122
        return file == INDEX or (suffix in self.suffixes and bool(re.fullmatch(self.names, stem)))

    def ours_in(self, folder: Path) -> set[str]:
        listed = set()
        with suppress(OSError, ValueError, TypeError):  # a copy may lack the hidden ledger
            names = json.loads((folder / INDEX).read_bytes())
            if names and all(re.fullmatch(self.names, name) for name in names):
                listed |= {INDEX, *(name + each for name in names for each in self.suffixes)}
        with suppress(OSError, ValueError):
            listed |= {INDEX, *(folder / LEDGER).read_text().split()}
        return set(filter(self.may_write, listed))

    @contextmanager
    def replaced(self, folder: Path, captions: Mapping[str, str]) -> Iterator[list[Path]]:
        """Remove the last run's files, yield those to write, and then write the index."""
        ours = self.ours_in(folder)
        files = [folder / (name + suffix) for name in captions for suffix in self.suffixes]
        for path in [*files, folder / INDEX]:
            assert self.may_write(path.name), path
            if path.name not in ours and os.path.lexists(path):
                raise DepthboundError(f"{path} is not a result, but one would replace it. Move it")
        for name in ours:
            (folder / name).unlink(missing_ok=True)
        write_text(folder / LEDGER, "\n".join(path.name for path in files))
        yield files
        write_text(folder / INDEX, json.dumps(captions, indent=1))


TABLES = Kind(
    "depth_answer|recall|paper_(bounds|table_[12]|comparison)|cases|path_variation|selection"
    "|failures",
    (".md", ".csv", ".tex"),
)
FIGURES = Kind(
    r"turnpike(_mean_\d+)?|(bounds|accuracy|complexity)_by_(samples|epsilon|depth|r)|sampling_error"
    r"|validation_by_depth_\d+|(heat_map_\d+|least_depth)_[a-z_]+"
    r"|c[0-9a-f]{15}_(decision|samples|weights|stage_cost|scores)",
    (".png", ".pdf"),
)
