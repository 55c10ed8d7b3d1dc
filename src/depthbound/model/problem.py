"""The training problem, and its value at a net."""

from dataclasses import dataclass, field

import numpy as np

from depthbound.model.costs import TERMINAL_LOSSES, StageCost, is_smooth, norms
from depthbound.model.network import Net


@dataclass(frozen=True)
class Problem:
    """Minimise J = Σ_(k<N) ℓ_k + γ·ℓ_f over the weights, with γ = loss_weight·D."""

    inputs: np.ndarray  # (samples, width)
    targets: np.ndarray  # (samples, width)
    depth: int
    activation: str = "tanh"
    cost: StageCost = field(default_factory=StageCost)
    loss_weight: float = 100.0
    terminal: str = "squared"

    @property
    def samples(self) -> int:
        return self.inputs.shape[0]

    @property
    def width(self) -> int:
        return self.inputs.shape[1]

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of `Net.layers`."""
        return self.depth, self.width, self.width + 1

    @property
    def is_smooth(self) -> bool:
        return is_smooth(self.cost, self.terminal)

    def loss(self, final_errors: np.ndarray) -> float:
        """ℓ_f, from x_N - x̄."""
        return float(TERMINAL_LOSSES[self.terminal](final_errors).mean())

    def penalty(self, final_errors: np.ndarray) -> float:
        """γ·ℓ_f, or zero where x_N = x̄ is a constraint."""
        if self.terminal == "exact":
            return 0.0
        return self.loss_weight * self.samples * self.loss(final_errors)

    def errors(self, layers: np.ndarray) -> np.ndarray:
        """x_k - x̄ for k = 0..N."""
        errors = Net(layers, self.activation).states(self.inputs)
        errors -= self.targets
        return errors

    def residual(self, layers: np.ndarray) -> float:
        """‖x_N - x̄‖ in the stage cost's norm."""
        return float(norms(self.errors(layers)[-1:], self.cost.p_x)[0])

    def sample_losses(self, layers: np.ndarray) -> np.ndarray:
        outputs = Net(layers, self.activation).outputs(self.inputs)
        return TERMINAL_LOSSES[self.terminal](outputs - self.targets)

    def objective(self, layers: np.ndarray) -> float:
        errors = self.errors(layers)
        stages = self.cost.by_layer(norms(errors, self.cost.p_x), layers)
        return float(stages.sum()) + self.penalty(errors[-1])
