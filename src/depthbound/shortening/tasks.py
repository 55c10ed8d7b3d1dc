"""What a model's output is, and what a shorter net loses of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from depthbound.errors import DepthboundError
from depthbound.shortening.batches import Batch, tensors_in

TaskName = Literal["classification", "language", "embedding"]
EMBEDDINGS = ("sentence_embedding", "text_embeds", "image_embeds", "last_hidden_state")
HAS_NAN = "the model's output has NaN on some rows. Leave those out, or fill their gaps"
LEAST_LOGIT = -1e4  # in place of -inf, where a model rules a class out
# 16 roundings in TF32, which a GPU may use for a batch of float32 and not for one row
TF32_ROUNDING = 16 * 2**-10


@dataclass(frozen=True)
class Said:
    """A net's answers to a batch: one for each row, or for each token or pixel."""

    values: (
        Tensor  # (rows, places, outputs): logarithms of probabilities, or embeddings of length 1
    )
    counts: Tensor  # (rows, places): False on padding, and where there is no label
    labels: Tensor | None = None

    @cached_property
    def shares(self) -> Tensor:
        return self.values.exp()

    @cached_property
    def entropy(self) -> Tensor:
        return self.surprise_of(self)

    @cached_property
    def classes(self) -> Tensor:
        best, classes = self.values.max(dim=-1)
        return classes.masked_fill(best.isnan(), -1)

    @cached_property
    def has_nan(self) -> bool:
        return bool((self.classes < 0)[self.counts].any())

    def surprise_of(self, other: "Said") -> Tensor:
        """The cross-entropy of the other's probabilities, under these."""
        return -(self.shares[..., None, :] @ other.values[..., None])[..., 0, 0]

    def by_row(self, amounts: Tensor) -> list[float]:
        """The mean over each row's answers, for the rows that have any."""
        counts = self.counts.sum(dim=1)
        return (amounts.masked_fill(~self.counts, 0).sum(dim=1) / counts)[counts > 0].tolist()


@dataclass(frozen=True)
class Embedding:
    pick: Callable[[Any], Tensor]
    loss_name = "cosine distance"
    is_yes_or_no = False

    def read(self, output: Any, batch: Batch) -> Said:
        """Tokens and pixels are averaged."""
        states = self.pick(output).float()
        if states.ndim == 3 and batch.real is not None and batch.real.shape == states.shape[:2]:
            states = states.masked_fill(~batch.real[..., None], 0)
        if states.ndim > 2:
            states = states.sum(dim=1) if states.ndim == 3 else states.flatten(2).sum(dim=2)
        lengths_of_one = normalize(states)[:, None]
        return Said(lengths_of_one, torch.ones_like(lengths_of_one[..., 0], dtype=torch.bool))

    def nudge(self, said: Said, signs: Tensor) -> Tensor:
        """For random signs, its gradient shows how much the distance depends on each state."""
        return (said.values * signs).sum()

    def distances(self, said: Said, original: Said) -> list[float]:
        """1 - cos, for each row."""
        return said.by_row((said.values - original.values).square().sum(dim=-1).nan_to_num(4) / 2)

    def losses(self, said: Said, original: Said) -> list[float]:
        return [min(distance, 1) for distance in self.distances(said, original)]

    def claim(self, limit: float) -> str:
        return f"the mean cosine distance to the original's embeddings is at most {limit:.3g}"

    def amount(self, loss: float) -> str:
        return f"{loss:.2g}"


@dataclass(frozen=True)
class Classes:
    """A class for each row, token or pixel."""

    pick: Callable[[Any], Tensor]
    score: str | None  # the name of the accuracy, if there are labels
    is_yes_or_no: bool  # whether a row's loss can only be 0 or 1
    gives_probabilities: bool = False

    @property
    def loss_name(self) -> str:
        return f"{self.score} lost" if self.score else "share of predictions that change"

    def _logits(self, output: Any) -> Tensor:
        """Shaped (rows, places, classes)."""
        values = self.pick(output).float()
        values = values.movedim(1, -1) if values.ndim > 3 else values
        values = values.reshape(len(values), -1, values.shape[-1] if values.ndim > 1 else 1)
        if values.shape[-1] == 1:
            other = 1 - values if self.gives_probabilities else torch.zeros_like(values)
            values = torch.cat([other, values], dim=-1)
        if self.gives_probabilities:
            return values.clamp(min=1e-30).log()
        return values.clamp(min=LEAST_LOGIT) if values.amin() < LEAST_LOGIT else values

    def _labels(self, batch: Batch, logits: Tensor) -> Tensor | None:
        if (batch.labels is None) != (self.score is None):
            raise DepthboundError("either every batch should have labels, or none")
        if (labels := batch.labels) is None:
            return None
        classes = logits.shape[-1]
        are_classes = (labels == labels.long()).all() and labels.max() < classes
        if labels.numel() != logits.shape[:2].numel() or not are_classes:
            raise DepthboundError(
                f"labels should be whole numbers below {classes}, one for each of a row's "
                f"{logits.shape[1]} predictions, not {labels.dtype} of shape "
                f"{tuple(labels.shape)} up to {labels.max():g}. Or leave them out"
            )
        return labels.long().reshape(logits.shape[:2])

    def read(self, output: Any, batch: Batch) -> Said:
        labels = self._labels(batch, logits := self._logits(output))
        counts = (
            torch.ones_like(logits[..., 0], dtype=torch.bool) if labels is None else labels >= 0
        )
        if batch.real is not None and batch.real.shape == counts.shape:
            counts &= batch.real
        return Said(logits.log_softmax(dim=-1), counts, labels)

    def nudge(self, said: Said, signs: Tensor) -> Tensor:
        factors = signs * said.shares.detach().sqrt() * said.counts[..., None]
        return (said.values * factors).sum()

    def distances(self, said: Said, original: Said) -> list[float]:
        """Kullback and Leibler's divergence."""
        divergences = original.surprise_of(said) - original.entropy
        return said.by_row(divergences.nan_to_num(-LEAST_LOGIT).clamp(min=0))

    def losses(self, said: Said, original: Said) -> list[float]:
        labels = original.classes if said.labels is None else said.labels
        return said.by_row((original.classes == labels).float() - (said.classes == labels).float())

    def claim(self, limit: float) -> str:
        if self.score:
            return f"the {self.score} falls by at most {self.amount(limit)}"
        return f"at most {self.amount(limit)} of predictions change"

    def amount(self, loss: float) -> str:
        return f"{round(100 * loss, 2):zg}{' points' if self.score else '%'}"


class Language(Classes):
    def _labels(self, batch: Batch, logits: Tensor) -> Tensor:
        """Each place's label is the next token."""
        tokens, given = batch.first.long(), batch.labels
        if tokens.shape != logits.shape[:2]:
            raise DepthboundError("a language model should give logits for each of its tokens")
        if given is not None and given.shape == tokens.shape:
            tokens = given if ((given == tokens) | (given < 0)).all() else tokens
        if batch.real is not None:
            tokens = tokens.masked_fill(~batch.real, -1)
        return nn.functional.pad(tokens[:, 1:], (0, 1), value=-1)


Task = Embedding | Classes


class Measured(NamedTuple):
    """A net beside the original, on each row."""

    losses: list[float]
    distances: list[float]

    def add(self, task: Task, said: Said, original: Said) -> None:
        if original.has_nan:
            raise DepthboundError(HAS_NAN)
        self.losses.extend(task.losses(said, original))
        self.distances.extend(task.distances(said, original))


def _main_output(output: Any) -> Tensor:
    if isinstance(output, Mapping):
        names = [name for name in ("logits", *EMBEDDINGS) if name in output]
        if not names and len(tensors_in(output)) != 1:
            raise DepthboundError(
                f"the model returns {list(output)}. Say which to keep, as in "
                f"output=lambda returned: returned[{next(iter(output), '')!r}]"
            )
        output = output[names[0]] if names else output
    if not (found := tensors_in(getattr(output, "logits", output))):
        raise DepthboundError(
            "the model returns no tensor. Pass a function as output that gives one"
        )
    return found[0]


def _agree(one: Tensor, other: Tensor, least_rounding: float = 1e-3) -> bool:
    """Whether the two are equal up to rounding."""
    rounding = max(least_rounding, 16 * torch.finfo(one.dtype).eps)
    if one.shape != other.shape:
        return False
    return bool((one - other).float().norm() <= rounding * one.float().norm())


def _predicts_text(call: Callable[[Batch], Tensor], batch: Batch, model: nn.Module) -> bool:
    """Whether it has a logit for each token that it knows, and cannot see the tokens ahead."""
    logits, tokens = call(batch), batch.first
    sizes = [part.num_embeddings for part in model.modules() if isinstance(part, nn.Embedding)]
    if tokens.shape != logits.shape[:-1] or tokens.ndim != 2 or logits.shape[-1] not in sizes:
        return False
    other, half = batch.changed(torch.clone), (tokens.shape[1] + 1) // 2
    other.first[:, half:] = (tokens[:, half:] + 1) % logits.shape[-1]
    early = slice(None) if batch.real is None else batch.real[:, :half]
    return torch.allclose(logits[:, :half][early], call(other)[:, :half][early], 1e-4, 1e-5)


def _guess(returned: Any, values: Tensor, batch: Batch, state_width: int) -> TaskName:
    if values[0].numel() == 1 and batch.labels is None:
        raise DepthboundError(
            "the model gives one number for each row. If that decides between two classes, pass "
            "task='classification'. A regression cannot be shortened"
        )
    named = returned if isinstance(returned, Mapping) else {}
    if named.get("logits") is values or values[0].numel() == 1:
        return "classification"
    has_no_head = values.ndim > 1 and values.shape[1 if values.ndim > 3 else -1] == state_width
    lengths = values.float().norm(dim=-1)
    has_unit_length = bool((lengths - 1).abs().max() < 0.01) and not _are_probabilities(values)
    is_named = any(named.get(name) is values for name in EMBEDDINGS)
    return "embedding" if is_named or has_no_head or has_unit_length else "classification"


def _are_probabilities(values: Tensor) -> bool:
    sums_to_one = values[0].numel() == 1 or (values.float().sum(dim=-1) - 1).abs().max() < 0.01
    return bool(sums_to_one and values.min() >= 0 and values.max() <= 1)


@torch.no_grad()
def task_of(
    model: nn.Module, batch: Batch, state_width: int, name: TaskName | None, pick: Callable | None
) -> Task:
    """The task that the user names, or else the one that the model's output on a batch suggests."""
    if name not in (None, *get_args(TaskName)):
        raise DepthboundError(f"task should be one of {get_args(TaskName)}, not {name!r}")
    pick = pick or _main_output

    def call(rows: Batch) -> Tensor:
        return pick(rows.through(model))

    values = pick(returned := batch.through(model))
    if not isinstance(values, Tensor) or not values.is_floating_point() or not values.ndim:
        raise DepthboundError("the model's output should be logits or embeddings for each row")
    if values.isnan().any():
        raise DepthboundError(HAS_NAN)
    last = batch.take([batch.rows - 1])
    if len(values) != batch.rows or not _agree(values[-1:], call(last), TF32_ROUNDING):
        raise DepthboundError(
            "a row alone gets another output than in its batch. The rows should lie along the "
            "first axis (batch_first=True), and the model should not be random in eval mode"
        )
    if name == "language" or (name is None and _predicts_text(call, batch, model)):
        return Language(pick, "next-token accuracy", is_yes_or_no=False)
    if (name or _guess(returned, values, batch, state_width)) == "embedding":
        return Embedding(pick)
    score = None if batch.labels is None else "accuracy"
    return Classes(pick, score, values.ndim < 3 and not score, _are_probabilities(values))


@torch.no_grad()
def ignores_padding(model: nn.Module, batch: Batch, task: Task) -> bool:
    """Whether the shortest row gets the same answers once its padding is cut off."""
    if batch.real is None:
        return False
    row = batch.take([int(batch.real.sum(dim=1).argmin())])
    try:
        both = [task.read(each.through(model), each) for each in (row, row.trimmed())]
    except (RuntimeError, ValueError):  # it takes one length only
        return False
    whole, cut = (said.values[said.counts] for said in both)
    precision = next(weight.dtype for weight in model.parameters() if weight.is_floating_point())
    return row.trimmed().first.shape != row.first.shape and _agree(whole.to(precision), cut)
