"""The figures of one trained net: the depth paper's Figure 1, and the envelope of its costs."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure

from depthbound.data.spirals import SPIRAL_NAMES
from depthbound.model.tasks import DELTA, class_targets, classify
from depthbound.report.figures.style import (
    Sketch,
    legend,
    literal,
    log_scale,
    look,
    panels,
    whole_ticks,
)
from depthbound.results.read import net_of, tables_of, trajectory
from depthbound.study.case import AXES, Case

MOST_POINTS = 1500
MOST_SNAPSHOTS = 6
MOST_WEIGHT_LINES = 12


class _Net:
    def __init__(self, study: xr.Dataset, case_id: str) -> None:
        self.results, self.arrays = study.sel(case=case_id), trajectory(study, case_id)
        self.case = Case(**{axis: self.results[axis].item() for axis in AXES})
        table = tables_of(study).get(self.case.dataset, SPIRAL_NAMES)
        self.features, self.classes = table["features"], table["classes"]
        shown = np.random.default_rng(0).permutation(self.case.samples)[:MOST_POINTS]
        self.states = self.arrays["state"].values[:, shown]
        self.labels = classify(self.arrays["target"].values[shown], len(self.classes))
        self.targets = class_targets(len(self.classes), self.case.width)

    def scatter(self, axes: Axes, points: np.ndarray, size: float) -> None:
        for label, name in enumerate(self.classes):
            x, y = points[self.labels == label].T
            axes.plot(
                x,
                y,
                linestyle="",
                markersize=size,
                markeredgewidth=0,
                label=literal(name) if label < 12 else None,
                **look(label),
            )

    def plane(self) -> tuple[np.ndarray, tuple[str, str]]:
        """Two directions in which all the targets differ, and their names."""
        if len(self.classes) == 2:
            return np.eye(self.case.width, 2), ("coordinate 1", "coordinate 2")
        angles = 2 * np.pi * np.arange(self.case.width) / len(self.classes)
        directions = np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(
            2 / len(self.classes)
        )
        directions[len(self.classes) :] = 0
        return directions, ("projection 1", "projection 2")


def _decision_regions(net: _Net) -> Figure:
    figure, (axes,) = panels(1)
    figure.set_size_inches(3.4, 3.6)
    reach = max(2.0, float(np.ceil(np.abs(net.states[0]).max() - 0.1)))
    line = np.linspace(-reach, reach, 300)
    grid = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    regions = classify(net_of(net.arrays).outputs(grid), len(net.classes)).reshape(len(line), -1)
    tints = ListedColormap(
        [to_rgba(look(label)["color"], 0.18) for label in range(len(net.classes))]
    )
    axes.contourf(line, line, regions, np.arange(len(net.classes) + 1) - 0.5, cmap=tints)
    net.scatter(axes, net.states[0, :, :2], 3)
    names = [
        literal(name) + " (standardised)" * (name not in ("x1", "x2")) for name in net.features
    ]
    axes.set_title(f"D = {net.case.samples}, noise {net.case.noise:g}, N = {net.case.depth}")
    axes.set(xlabel=names[0], ylabel=names[1], aspect="equal")
    legend(figure)
    return figure


def _samples(net: _Net) -> Figure:
    depth = net.case.depth
    layers = [*range(min(depth, MOST_SNAPSHOTS - 1)), depth]  # the early layers do the moving
    figure, all_axes = panels(len(layers), columns=3, share_y=True)
    figure.set_size_inches(6.8, 0.5 + 2.1 * -(-len(layers) // 3))
    directions, (across, up) = net.plane()
    reach = 1.05 * max(2, np.abs(net.states[layers] @ directions).max())
    circle = DELTA * np.exp(1j * np.linspace(0, 2 * np.pi, 80))
    for index, (axes, layer) in enumerate(zip(all_axes, layers)):
        for x, y in net.targets @ directions:
            axes.plot(
                x,
                y,
                "+",
                color="black",
                markersize=7,
                markeredgewidth=0.7,
                label="target",
                zorder=3,
            )
            if len(net.classes) == 2:
                axes.plot(
                    x + circle.real,
                    y + circle.imag,
                    ":",
                    color="grey",
                    linewidth=0.7,
                    label="distance δ",
                )
        net.scatter(axes, net.states[layer] @ directions, 2.5)
        axes.set(title=f"k = {layer}", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        axes.locator_params(nbins=4)
        axes.set(xlabel=across * (index >= len(layers) - 3), ylabel=up * (index % 3 == 0))
    legend(figure, 5)
    return figure


def _weights(net: _Net) -> Figure:
    figure, (axes,) = panels(1)
    layers, width = net_of(net.arrays).layers, net.case.width
    if layers[0].size <= MOST_WEIGHT_LINES:
        names = [
            f"b[{i + 1}]" if j == width else f"A[{i + 1},{j + 1}]"
            for i, j in np.ndindex(layers[0].shape)
        ]
        lines = dict(zip(names, layers.reshape(len(layers), -1).T))
    else:
        lines = {
            "norm of A": np.linalg.norm(layers[:, :, :-1], axis=(1, 2)),
            "norm of b": np.linalg.norm(layers[:, :, -1], axis=1),
        }
    axes.axhline(0, color="grey", linewidth=0.5)
    for index, (name, values) in enumerate(lines.items()):
        axes.plot(values, label=name, **look(index))
    axes.set(xlabel="layer k", ylabel="weight")
    whole_ticks(axes)
    figure.legend(loc="outside right upper")
    return figure


def _stage_cost(net: _Net) -> Figure:
    figure, (axes,) = panels(1)
    costs, beta, rho = (
        net.arrays["stage_cost"].values,
        float(net.results["beta"]),
        float(net.results["rho"]),
    )
    axes.plot(costs, label="stage cost", **look(0))
    envelope = beta * rho ** np.arange(len(costs))
    axes.plot(
        envelope, "--", color=look(1)["color"], label=f"envelope βρᵏ, β = {beta:.3g}, ρ = {rho:.3g}"
    )
    axes.set(xlabel="layer k", ylabel="stage cost")
    if (costs > 0).all():
        log_scale(axes, "y")
    whole_ticks(axes)
    legend(figure)
    return figure


def case_sketches(study: xr.Dataset, case_id: str) -> list[Sketch]:
    net = _Net(study, case_id)
    figures = {
        "decision": (
            "Training samples and the regions of their nearest targets",
            _decision_regions,
        ),
        "samples": ("The samples through the layers", _samples),
        "weights": ("The weights through the layers", _weights),
        "stage_cost": ("The stage cost and its tightest exponential envelope", _stage_cost),
    }
    if len(net.features) != 2:
        del figures["decision"]
    return [
        Sketch(f"{case_id}_{name}", f"{caption}: {net.case.describe()}.", partial(draw, net))
        for name, (caption, draw) in figures.items()
    ]
