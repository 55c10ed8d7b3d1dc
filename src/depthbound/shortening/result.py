"""A shorter net, with what it may lose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from os import PathLike
from typing import TYPE_CHECKING

import pandas as pd
from torch import nn

from depthbound.errors import DepthboundError
from depthbound.shortening import stand_ins
from depthbound.shortening.tasks import Task
from depthbound.shortening.trials import Net

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Shortened:
    depth: int  # the blocks that are left
    scores: pd.DataFrame  # by that number
    tolerance: float
    rows_needed: int | None  # to remove a further block, if only the rows are lacking
    _original: nn.Module
    _nets: dict[int, Net]
    _task: Task

    @cached_property
    def model(self) -> nn.Module:
        return stand_ins.shorter(self._original, self._nets[self.depth])

    @property
    def removed(self) -> list[str]:
        """The blocks' names in the model."""
        return list(self._nets[self.depth])

    def with_depth(self, depth: int) -> "Shortened":
        """The net with that many blocks, whether or not it is within the tolerance."""
        if depth not in self._nets:
            raise DepthboundError(f"depth should be one of {sorted(self._nets)}, not {depth!r}")
        return replace(self, depth=depth)

    def save(self, path: str | PathLike) -> None:
        """`model` as it now is, in a safetensors file for `depthbound.load_shortened`."""
        stand_ins.save(self.model, path)

    def _finding(self, depth: int, limit: float) -> str:
        own = self.scores.loc[depth]
        measured = f"measured on {own['rows']:,} unseen rows: {self._task.amount(own['loss'])}"
        return f"{self._task.claim(limit)}, with 95% confidence ({measured})"

    def _own_limit(self, depth: int) -> str:
        return self._finding(depth, ceil(1000 * self.scores.loc[depth, "limit"]) / 1000)

    @property
    def verdict(self) -> str:
        whole, least = self.scores.index[0], self.scores.index[self.scores["certified"]][-1]
        speed = f"{self.scores.loc[self.depth, 'speed']:.2f} times as quick"
        more = f"about {self.rows_needed:,} rows like these" if self.rows_needed else None
        if self.depth == whole == least:
            too_few = f"The rows are too few to certify any shorter net, and {more} would do"
            first = f"With {whole - 1} of {whole} blocks, {self._own_limit(whole - 1)}"
            return f"{too_few if more else 'No block can go'}. {first}."
        if self.depth == whole:
            return f"All {whole} blocks are kept."
        if self.depth != least:
            return f"With {self.depth} of {whole} blocks, {self._own_limit(self.depth)}; {speed}."
        # Its own limit would flatter a net that was chosen for having a low one.
        finding = self._finding(self.depth, self.tolerance)
        further = f" With {more}, another block could go." if more else ""
        enough = f"{self.depth} of {whole} blocks {'is' if self.depth == 1 else 'are'} enough"
        start = enough if self.depth else f"All {whole} blocks can go"
        return f"{start}: {finding}; {speed}.{further}"

    def plot(self, axes: "Sequence[Axes] | None" = None) -> "Sequence[Axes]":
        """The loss and its limit on the first axes, and the weights and the time on the second."""
        from depthbound.report.figures.scores import draw_shortening, new_axes

        axes = axes if axes is not None else new_axes(2)
        draw_shortening(axes, self.scores, self.depth, self.tolerance, self._task.loss_name)
        return axes

    def __repr__(self) -> str:
        return f"Shortened(depth={self.depth}): {self.verdict}"
