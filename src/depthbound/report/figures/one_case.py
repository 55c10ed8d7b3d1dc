"""The figures of one trained net: the depth paper's Figure 1, its costs and its scores."""

from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from depthbound.model.losses import DELTA
from depthbound.model.network import padded
from depthbound.report.figures.layout import colour_axes, legend, panels
from depthbound.report.figures.style import Sketch, literal, log_scale, look, whole_ticks
from depthbound.results.archive.archived import ArchivedCase

MOST_POINTS = 1500
MOST_SNAPSHOTS = 6
MOST_WEIGHT_LINES = 12
MOST_NAMED_CLASSES = 64  # as many as there are pairs of a colour and a marker


class _Shown:
    """What the figures need of a case, read before any process draws."""

    shown_share, least_blocks = 1.0, 1  # of the points in view, and to draw lines through

    def __init__(self, archived: ArchivedCase) -> None:
        encoding = archived.facts.encoding
        self.case, self.net, self.task = archived.case, archived.net, archived.predictor.task
        self.features, self.classes = (
            [archived.facts.features[i] for i in encoding.source],
            archived.facts.classes,
        )
        self.is_planar = len(self.features) == 2 and np.isnan(encoding.category).all()
        self.by_layer = {name: each.values for name, each in archived.by_layer.items()}
        self.envelope = float(archived.results["beta"]), float(archived.results["rho"])
        rows = np.random.default_rng(0).permutation(self.case.samples)[:MOST_POINTS]
        self.inputs, self.labels = archived.samples.take(rows)

    def scatter(self, axes: Axes, points: np.ndarray, size: float) -> None:
        if not self.classes:
            axes.scatter(
                points[:, 0], points[:, 1], size**2, self.labels, cmap="cividis", linewidths=0
            )
        for label, name in enumerate(self.classes):
            x, y = points[self.labels == label].T
            axes.plot(
                x,
                y,
                linestyle="",
                markersize=size,
                markeredgewidth=0,
                label=literal(name, 32) if label < MOST_NAMED_CLASSES else None,
                **look(label),
            )
        if (rest := len(self.classes) - MOST_NAMED_CLASSES) > 0:
            axes.plot([], [], "w", label=f"and {rest} more classes")

    def plane(self, states: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """The states in two directions in which the targets differ, and those directions' names."""
        width, classes = self.case.width, len(self.classes)
        if classes <= 2:
            return states @ np.eye(width, 2), ["coordinate 1", "coordinate 2"]
        angles = 2 * np.pi * np.arange(width) / classes
        directions = np.sqrt(2 / classes) * np.column_stack([np.cos(angles), np.sin(angles)])
        directions[classes:] = 0
        return states @ directions, ["projection 1", "projection 2"]

    def mark_targets(self, axes: Axes) -> None:
        if self.classes:
            targets = self.task.targets(np.arange(len(self.classes)))
            _mark_targets(axes, self.plane(padded(targets, self.case.width))[0])


class _ShownThroughHead(_Shown):
    """Its states are no outputs, and so lie in no plane with the targets."""

    shown_share, least_blocks = 0.995, 2  # one learned block makes no line

    def mark_targets(self, axes: Axes) -> None:
        pass

    def plane(self, states: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Two classes, or a real value, leave the read-out only one direction that matters."""
        states = states - states[-1].mean(axis=0)
        outputs = states @ self.net.readout[:, :-1].T
        if len(self.classes) > 2:
            points, names = _principal(outputs, 2), ["read-out, axis 1", "read-out, axis 2"]
        else:
            points = np.dstack([_principal(outputs, 1), _principal(states, 1)])
            names = ["read-out", "state, main axis"]
        return points / np.maximum(points[-1].std(axis=0), 1e-12), names


def _principal(by_layer: np.ndarray, count: int) -> np.ndarray:
    """The coordinates along the last layer's principal axes."""
    return by_layer @ np.linalg.svd(by_layer[-1], full_matrices=False).Vh[:count].T


def _decision_regions(shown: _Shown) -> Figure:
    figure, (axes,) = panels(1, size=(2.8, 2.8))
    reach = max(2.0, float(np.ceil(np.abs(shown.inputs).max() - 0.1)))
    line = np.linspace(-reach, reach, 200)
    grid = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    regions = shown.task.predict(shown.net.outputs(grid)).reshape(len(line), -1)
    for label in np.unique(regions):
        tint = to_rgba(look(label)["color"], 0.18)
        axes.contourf(line, line, regions == label, [0.5, 1.5], colors=[tint])
    shown.scatter(axes, shown.inputs[:, :2], 3)
    names = [
        literal(name + (" (standardised)" if name not in ("x1", "x2") else ""), 44)
        for name in shown.features
    ]
    axes.set_title(
        f"samples={shown.case.samples}, noise={shown.case.noise:g}, depth={shown.case.depth}"
    )
    axes.set(xlabel=names[0], ylabel=names[1], aspect="equal")
    legend(figure)
    return figure


def _mark_targets(axes: Axes, targets: np.ndarray) -> None:
    circle = DELTA * np.exp(1j * np.linspace(0, 2 * np.pi, 80))
    axes.plot(
        *targets.T, "k+", markersize=7, markeredgewidth=0.7, label="each class's target", zorder=3
    )
    for x, y in targets if len(targets) == 2 else []:
        ring = x + circle.real, y + circle.imag
        axes.plot(*ring, ":", color="grey", linewidth=0.7, label="distance 1 from it")


def _samples(shown: _Shown) -> Figure:
    depth, states = shown.case.depth, shown.net.states(shown.inputs)
    layers = [*range(min(depth, MOST_SNAPSHOTS - 1)), depth]  # the early layers do the moving
    figure, all_axes = panels(len(layers), 3, share_y=True, size=(1.9, 1.9))
    points, (across, up) = shown.plane(states[layers])
    reach = 1.05 * max(2, np.quantile(np.abs(points), shown.shown_share))
    for index, (axes, layer) in enumerate(zip(all_axes, layers)):
        shown.mark_targets(axes)
        shown.scatter(axes, points[index], 2.5)
        axes.set(title=f"layer {layer}", xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        axes.locator_params(nbins=4)
        axes.set(
            xlabel=(across if index >= len(layers) - 3 else ""),
            ylabel=(up if index % 3 == 0 else ""),
        )
    if shown.classes:
        legend(figure, 5)
    else:
        figure.colorbar(all_axes[0].collections[0], colour_axes(figure), label="standardised label")
    return figure


def _weights(shown: _Shown) -> Figure:
    figure, (axes,) = panels(1)
    net = shown.net
    if net.architecture.is_plain and net.controls.shape[1] <= MOST_WEIGHT_LINES:
        names = [
            f"b[{i + 1}]" if j == net.width else f"A[{i + 1},{j + 1}]"
            for i, j in np.ndindex(net.layers.shape[1:])
        ]
        lines = dict(zip(names, net.controls.T))
    else:
        parts = {"A": net.weights, "b": net.bias, "W": net.outer}
        lines = {
            f"norm of {name}": np.linalg.norm(part.reshape(net.depth, -1), axis=1)
            for name, part in parts.items()
            if part.size
        }
    axes.axhline(0, color="grey", linewidth=0.5)
    for index, (name, values) in enumerate(lines.items()):
        axes.plot(values, label=name, **look(index))
    axes.set(xlabel="layer k", ylabel="weight")
    whole_ticks(axes)
    legend(figure, 6)
    return figure


def _stage_cost(shown: _Shown) -> Figure:
    figure, (axes,) = panels(1)
    costs, (beta, rho) = shown.by_layer["stage_cost"], shown.envelope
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


def _scores(shown: _Shown) -> Figure:
    figure, (axes,) = panels(1)
    axes.plot(shown.by_layer["score_by_layer"], label="training", **look(0))
    if np.isfinite(test := shown.by_layer["test_score_by_layer"]).any():
        axes.plot(test, "--", label="test", **look(1))
    axes.set(xlabel="layer k", ylabel="accuracy" if shown.classes else "R²")
    whole_ticks(axes)
    legend(figure)
    return figure


def case_sketches(archive: xr.Dataset, case_id: str, remark: str = "") -> list[Sketch]:
    archived = ArchivedCase(archive, case_id)
    shown = (_ShownThroughHead if archived.case.is_learned else _Shown)(archived)
    is_planar = shown.classes and shown.is_planar
    has_scores = shown.case.depth > 0 and "score_by_layer" in shown.by_layer
    has_blocks = shown.case.depth >= shown.least_blocks
    figures = {
        "decision": (is_planar, "Training samples and the predicted classes", _decision_regions),
        "samples": (True, "The samples through the layers", _samples),
        "weights": (has_blocks, "The weights through the layers", _weights),
        "stage_cost": (
            has_blocks,
            "What each layer costs in training, under its tightest envelope",
            _stage_cost,
        ),
        "scores": (has_scores, "The score of the net cut at each layer", _scores),
    }
    setting = f"case {case_id}, {shown.case.describe()}"
    return [
        Sketch(f"{case_id}_{name}", f"{caption}: {setting}. {remark}".strip(), partial(draw, shown))
        for name, (applies, caption, draw) in figures.items()
        if applies
    ]
