"""Train on folds, let their unseen rows say when to stop, and then train the final net."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from math import inf
from typing import NamedTuple

import numpy as np

from depthbound.analysis.choice import has_failed
from depthbound.analysis.predictions import Predictions
from depthbound.analysis.scores import Scoring
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.model.tasks import Task
from depthbound.training.schedule import Schedule
from depthbound.training.solution import OVERFLOW, Solution, Status

PATIENCE = 5  # looks without a better loss, after which the folds give up
TRIAL_LOOKS = 8  # after which only the best variant goes on
ATTEMPTS = 3  # at the final net
MUTED = "without the inputs that run with time"
CHECKED_ROWS = 1000  # of a fold's training rows


class Trial(NamedTuple):
    """One net's training rows."""

    problem: Problem
    labels: np.ndarray
    weights: np.ndarray | None
    seed: list[int]
    trends: Sequence[int] = ()  # the inputs that run with time, and so leave their range later


class Variant(NamedTuple):
    """One of the ways to train that validation chooses among."""

    bins: int = 0
    mutes_trends: bool = False


Trainer = Callable[[Trial, int], Iterator[Solution]]  # with so many bins, each net it may end with


def adam_trainer(schedule: Schedule) -> Trainer:
    from depthbound.training.minibatch import descent

    def train(trial: Trial, bins: int) -> Iterator[Solution]:
        random = np.random.default_rng(trial.seed)
        nets = descent(trial.problem, schedule, random, trial.weights, bins)
        for net, steps in zip(nets, schedule.pauses):
            remark = f"stopped after {steps:,} of {schedule.steps:,} steps"
            yield Solution(net, Status.TRAINED, message=remark if schedule.stops_early else "")

    return train


class Stop(NamedTuple):
    """Where the folds' nets did best."""

    loss: float
    look: int  # counted from 0
    variant: Variant
    said: np.ndarray  # of the validation rows: logits, or values
    training_loss: float = inf


@dataclass(frozen=True)
class Validation:
    trainer: Trainer
    task: Task
    rows: Predictions  # all folds' validation rows, in order

    def _loss(self, rows: Predictions, said: np.ndarray) -> float:
        """The calibrated log loss, or the squared error."""
        if not np.isfinite(said).all():
            return inf
        measure = Scoring.of(None if rows.classes else "rmse", bool(rows.classes)).decisive
        return measure.loss(rows.calibrated(said)) ** (1 if rows.classes else 2)

    def _said(self, net: Net, inputs: np.ndarray) -> np.ndarray:
        """In single precision, which is twice as quick."""
        single = replace(net, parameters=net.parameters.astype(np.float32))
        return self.task.said(single.outputs(inputs.astype(np.float32))).astype(float)

    def _nets(self, trial: Trial, variant: Variant) -> Iterator[Solution]:
        if not variant.mutes_trends:
            yield from self.trainer(trial, variant.bins)
            return
        problem = replace(trial.problem, inputs=trial.problem.inputs.copy())
        problem.inputs[:, trial.trends] = 0
        for solution in self.trainer(trial._replace(problem=problem), variant.bins):
            solution.net.embedding[:, trial.trends] = 0
            yield replace(solution, message=f"{solution.message}, {MUTED}")

    def _best_so_far(
        self, folds: Sequence[tuple[Trial, np.ndarray]], variant: Variant
    ) -> Iterator[tuple[Stop, Sequence[Solution]]]:
        best: tuple[Stop, Sequence[Solution]] | None = None
        for look, found in enumerate(zip(*(self._nets(trial, variant) for trial, _ in folds))):
            said = np.concatenate([self._said(s.net, held) for s, (_, held) in zip(found, folds)])
            stop = Stop(self._loss(self.rows, said), look, variant, said)
            best = best if best and best[0].loss <= stop.loss else (stop, found)
            yield best
            if look - best[0].look >= PATIENCE:
                return

    @np.errstate(over="ignore", invalid="ignore")
    def stop(self, folds: Sequence[tuple[Trial, np.ndarray]], variants: Sequence[Variant]) -> Stop:
        """Each fold has its validation inputs. Of the `variants`, the first wins a tie."""
        races = [self._best_so_far(folds, each) for each in variants]
        heads = [list(islice(race, TRIAL_LOOKS))[-1] for race in races]
        leader = int(np.argmin([stop.loss for stop, _ in heads]))
        stop, found = [heads[leader], *races[leader]][-1]
        if stop.loss == inf:
            raise DepthboundError(OVERFLOW)
        losses = [self._training_loss(each.net, trial) for each, (trial, _) in zip(found, folds)]
        return stop._replace(training_loss=float(np.median(losses)))

    def _training_loss(self, net: Net, trial: Trial) -> float:
        some = slice(None, None, -(-len(trial.labels) // CHECKED_ROWS))
        weights = None if trial.weights is None else trial.weights[some]
        rows = Predictions.constant(trial.labels[some], self.rows.classes, weights)
        return self._loss(rows, self._said(net, trial.problem.inputs[some]))

    @np.errstate(over="ignore", invalid="ignore")
    def final(self, trial: Trial, stop: Stop, validation_inputs: np.ndarray) -> Solution:
        """Train the final net as the folds' nets were.

        If it falls short, train on or start again.
        """
        constant = self.rows.probabilities if self.rows.classes else self.rows.predicted
        assert constant is not None
        scale = self._loss(self.rows, np.log(constant + 1e-15) if self.rows.classes else constant)
        # It has seen the validation rows, and so should be nearer to the folds' training loss.
        expected = (min(stop.training_loss, stop.loss) + stop.loss) / 2
        best: tuple[float, Solution] | None = None
        for attempt in range(ATTEMPTS):
            anew = trial._replace(seed=[*trial.seed, attempt]) if attempt else trial
            for solution in islice(self._nets(anew, stop.variant), stop.look, None):
                loss = self._loss(self.rows, self._said(solution.net, validation_inputs))
                if loss <= 1.1 * expected + 0.02 * scale:
                    return solution
                best = best if best and best[0] <= loss else (loss, solution)
        if not best or has_failed(best[0], stop.loss, scale):
            raise DepthboundError(
                f"its training failed {ATTEMPTS} times: on rows that it had seen, the final net "
                "did far worse than the folds' nets, which had not. Try a larger effort"
            )
        return best[1]
