"""The training problem, and its value at a net."""

from dataclasses import dataclass, field

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost, Trajectory
from depthbound.model.losses import LOSSES, Loss
from depthbound.model.network import Net
from depthbound.model.path_penalty import PathPenalty


@dataclass(frozen=True)
class Problem:
    """Minimise J = Σ_(k<N) ℓ_k + γ·ℓ_f + r·‖head‖² + the path penalty, with γ = loss_weight·D."""

    architecture: Architecture
    inputs: np.ndarray  # (samples, architecture.inputs)
    targets: np.ndarray  # (samples, architecture.outputs)
    cost: StageCost = field(default_factory=StageCost)
    loss_weight: float = 100.0
    terminal: str | Loss = "squared"  # a built-in one goes by its name
    paths: PathPenalty = field(default_factory=PathPenalty)

    @property
    def samples(self) -> int:
        return self.inputs.shape[-2]

    @property
    def loss(self) -> Loss:
        return LOSSES[self.terminal] if isinstance(self.terminal, str) else self.terminal

    @property
    def is_smooth(self) -> bool:
        """Whether it needs no epigraphs and no constraints."""
        return self.cost.is_quadratic and self.loss.is_smooth

    def final_errors(self, net: Net) -> np.ndarray:
        return self.loss.error.entries(net.outputs(self.inputs), self.targets)

    def trajectory(self, net: Net, outputs: np.ndarray | None = None) -> Trajectory:
        """Pass the net's `outputs` by layer if they are at hand. They are overwritten."""
        outputs = net.outputs_by_layer(self.inputs) if outputs is None else outputs
        # In place, since these are the largest arrays of a case
        for layer in np.moveaxis(outputs, -3, 0):
            entries = self.loss.error.entries(layer, self.targets)
            layer[..., : entries.shape[-1]] = entries
        errors = outputs[..., : entries.shape[-1]]
        weight = 0 if self.loss.is_constraint else self.loss_weight
        penalty = weight * self.loss.of(errors[..., -1, :, :]).sum(axis=-1)
        return Trajectory(errors, net.controls, net.head, penalty, self.paths.of(net))

    def residual(self, net: Net) -> float:
        """‖e_N‖ in the stage cost's norm."""
        return float(self.cost.distances(self.final_errors(net)[None])[0])

    def objective(self, net: Net) -> float:
        return self.cost.total(self.trajectory(net))
