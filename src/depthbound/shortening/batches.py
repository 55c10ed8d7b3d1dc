"""Read a user's batches as calls of the model."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from depthbound.errors import DepthboundError

LABELS = ("labels", "label")
MASKS = ("attention_mask", "mask")  # 1 on real tokens
PADDING_MASKS = ("src_key_padding_mask", "key_padding_mask", "padding_mask", "pad_mask")


def map_tensors(change: Callable[[Tensor], Any], value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: map_tensors(change, part) for name, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map_tensors(change, part) for part in value)
    return change(value) if isinstance(value, Tensor) else value


def tensors_in(value: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_tensors(found.append, value)
    return found


class Batch(NamedTuple):
    args: tuple
    kwargs: dict
    labels: Tensor | None
    real: Tensor | None  # (rows, tokens): False on padding

    @property
    def first(self) -> Tensor:
        """The main input: the tokens, if there are any."""
        named = self.args[0] if self.args and isinstance(self.args[0], dict) else self.kwargs
        return tensors_in([named.get("input_ids"), self.args, self.kwargs])[0]

    @property
    def rows(self) -> int:
        return len(self.first)

    def changed(self, change: Callable[[Tensor], Tensor]) -> "Batch":
        return Batch(*map_tensors(change, tuple(self)))

    def take(self, rows: Sequence[int] | np.ndarray) -> "Batch":
        return self.changed(lambda part: part[rows] if part.shape[:1] == (self.rows,) else part)

    def trimmed(self) -> "Batch":
        """Without the last tokens, where they are padding in every row."""
        if self.real is None or not self.real.any():
            return self
        shape, end = self.real.shape, int(self.real.any(dim=0).nonzero().max()) + 1
        return self.changed(lambda part: part[:, :end] if part.shape[:2] == shape else part)

    def through(self, model: nn.Module) -> Any:
        own = self.changed(torch.clone)  # a model may change its input in place
        return model(*own.args, **own.kwargs)


class Reader:
    """Turns a tensor, a tuple or a dictionary into a call, on the model's device."""

    def __init__(self, model: nn.Module) -> None:
        parameters = inspect.signature(model.forward).parameters.values()
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self._names = [p.name for p in named]
        self._required = [p.name for p in named if p.default is p.empty]
        self._takes_any_name = any(p.kind == p.VAR_KEYWORD for p in parameters)
        self._weight = next(p for p in model.parameters() if p.is_floating_point())
        tables = (part for part in model.modules() if isinstance(part, nn.Embedding))
        self._padding_token = next((table.padding_idx for table in tables), None)

    def __call__(self, given: Any) -> Batch:
        given = map_tensors(self._moved, given)
        inputs, labels = self._without_labels(given)
        if not tensors_in(inputs) or not isinstance(labels, Tensor | None):
            raise DepthboundError(
                "each batch should be a tensor, a dictionary of tensors, or a pair of such inputs "
                f"and a tensor of labels, not {given!r:.80}. Tokenise any text first"
            )
        if not isinstance(inputs, dict):
            batch, named = Batch(inputs, {}, labels, None), dict(zip(self._names, inputs))
        elif set(self._required) <= set(inputs):
            known = {k: v for k, v in inputs.items() if self._takes_any_name or k in self._names}
            batch, named = Batch((), known, labels, None), inputs
        else:  # the model takes the dictionary whole, as a sentence transformer does
            batch, named = Batch((inputs,), {}, labels, None), inputs
        if labels is not None and labels.shape[:1] != (batch.rows,):
            raise DepthboundError(
                f"a batch has {batch.rows} rows, and labels of shape {tuple(labels.shape)}"
            )
        return batch._replace(real=self._real_tokens(named, batch.first))

    def _moved(self, part: Tensor) -> Tensor:
        precision = self._weight.dtype if part.is_floating_point() else part.dtype
        return part.detach().to(self._weight.device, precision)

    def _without_labels(self, given: Any) -> tuple[tuple | dict, Any]:
        items = tuple(given) if isinstance(given, list | tuple) else (given,)
        if items and isinstance(named := items[0], dict):
            labels = [*items[1:], *(named[name] for name in LABELS if name in named), None][0]
            return {k: v for k, v in named.items() if k not in LABELS}, labels
        count = max(1, len(self._required))
        inputs, rest = items[:count], items[count:]
        if rest and len(self._names) > count and (len(rest) > 1 or _may_be_a_mask(rest[0])):
            raise DepthboundError(
                f"a batch of {len(items)} parts may hold further inputs or labels. Make it a "
                "dictionary, with the model's own names for its inputs, and 'labels'"
            )
        return inputs, rest[0] if len(rest) == 1 else rest or None

    def _real_tokens(self, named: dict, first: Tensor) -> Tensor | None:
        for name in (*MASKS, *PADDING_MASKS):
            if isinstance(mask := named.get(name), Tensor) and mask.shape == first.shape[:2]:
                return mask != 0 if name in MASKS else mask == 0
        if self._padding_token is not None and not first.is_floating_point():
            return first != self._padding_token
        return None


def _may_be_a_mask(part: Any) -> bool:
    return isinstance(part, Tensor) and part.ndim > 1 and bool(((part == 0) | (part == 1)).all())
