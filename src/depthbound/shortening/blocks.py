"""Find a model's residual blocks, by watching one call of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from depthbound.errors import DepthboundError
from depthbound.shortening.batches import Batch, tensors_in

# Parts of the names of autograd's nodes that multiply by a matrix. A skip passes none of them.
MIXING = ("mm", "matmul", "linear", "convolution", "attention", "rnn")
CHANNELS_FIRST = (
    *(nn.Conv1d, nn.Conv2d, nn.Conv3d),
    *(nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.GroupNorm),
)


class Form(NamedTuple):
    """How a block is called, and so what must stand in for it."""

    axis: int  # of the state's features
    entries: int  # of the tuple that it returns, or 0 for a bare state
    has_skip: bool  # else it is a branch, which its caller adds to the state


class Block(NamedTuple):
    name: str
    form: Form
    run: int  # the blocks of a run are siblings that follow each other, with states of one shape
    width: int
    weights: int


class _Call(NamedTuple):
    """The shapes of a module's state before and after it, and autograd's nodes for the two."""

    before: tuple
    after: tuple
    start: Any
    end: Any
    entries: int


def weights_of(module: nn.Module) -> int:
    return sum(part.numel() for part in module.parameters())


def copy_with(model: nn.Module, change: Callable[[Tensor], Tensor], **swaps: nn.Module) -> Any:
    """A deep copy, but with these changes of its weights and these modules swapped."""
    known: dict = {id(model.get_submodule(name)): new for name, new in swaps.items()}
    for weight in model.parameters():
        known[id(weight)] = nn.Parameter(change(weight.detach()), weight.requires_grad)
    return deepcopy(model, known)


def state_in(value: Any) -> Tensor:
    """A block's state is the first tensor that it takes, and the first that it returns."""
    return tensors_in(value)[0]


def _watch(model: nn.Module, batch: Batch) -> dict[str, _Call]:
    """The modules that are called once, on a state, in the order of their calls."""
    before: dict[str, list] = defaultdict(list)
    after = {}

    def enter(name: str, _: nn.Module, args: tuple, kwargs: dict) -> None:
        before[name] += [(state.shape, state.grad_fn) for state in tensors_in([args, kwargs])[:1]]

    def leave(name: str, _: nn.Module, __: tuple, output: Any) -> None:
        is_tuple = isinstance(output, tuple | list) and len(output) > 0
        if isinstance(state := output[0] if is_tuple else output, Tensor):
            after[name] = state.shape, state.grad_fn, len(output) if is_tuple else 0

    watched = copy_with(model, torch.detach)
    for weight in watched.parameters():
        weight.requires_grad_(weight.is_floating_point())
    for name, module in list(watched.named_modules())[1:]:
        module.register_forward_pre_hook(partial(enter, name), with_kwargs=True)
        module.register_forward_hook(partial(leave, name))
    try:
        batch.changed(lambda x: x.detach().requires_grad_(x.is_floating_point())).through(watched)
    except (TypeError, ValueError, RuntimeError, IndexError) as error:
        raise DepthboundError(
            f"the model fails on the first row of a batch, without its labels: {error}"
        ) from error
    return {
        name: _Call(calls[0][0], after[name][0], calls[0][1], *after[name][1:])
        for name, calls in before.items()
        if len(calls) == 1 and name in after
    }


def _skips(start: Any, end: Any) -> bool:
    """Whether some path from one node to the other multiplies by no matrix."""
    waiting, seen = [end], {None}
    while waiting:
        if (node := waiting.pop()) in seen:
            continue
        if node is start:
            return True
        seen.add(node)
        if not any(part in node.name().lower() for part in MIXING):
            waiting += [earlier for earlier, _ in node.next_functions]
    return False


def _are_branches(calls: list[_Call]) -> bool:
    """Whether the caller adds each module's output to the state, as in x = x + block(x)."""
    first, last = calls[0], calls[-1]
    is_kept = len(calls) > 2 or _skips(first.start, last.start)
    return not _skips(first.start, first.end) and _skips(first.end, last.start) and is_kept


def _parent(name: str) -> str:
    return name.rpartition(".")[0]


def _overlaps(name: str, others: Iterable[str]) -> bool:
    return any(f"{a}.".startswith(f"{b}.") for b in others for a, b in ((name, b), (b, name)))


class _Finder:
    def __init__(self, model: nn.Module, batch: Batch) -> None:
        self.modules, self.calls = dict(model.named_modules()), _watch(model, batch)
        self.steady = [name for name, call in self.calls.items() if call.before == call.after]
        self.with_matrix = [
            name
            for name in self.steady
            if any(part.ndim > 1 for part in self.modules[name].parameters())
        ]
        alike = defaultdict(list)
        for name in self.with_matrix:
            alike[self.family(name)].append(name)
        self.branches = {
            name
            for names in alike.values()
            if len(names) > 1 and _are_branches([self.calls[name] for name in names])
            for name in names
        }

    def family(self, name: str) -> tuple[str, type]:
        return _parent(name), type(self.modules[name])

    def residual(self) -> list[str]:
        """The residual blocks.

        Repeated classes are taken first, starting with the one that has most weights. Then come
        their siblings of other classes.
        """
        by_class = defaultdict(list)
        for name in self.with_matrix:
            if name in self.branches or _skips(self.calls[name].start, self.calls[name].end):
                by_class[type(self.modules[name])].append(name)
        found: list[str] = []
        for names in sorted(by_class.values(), key=self._size, reverse=True):
            free = [name for name in names if not _overlaps(name, found)]
            inner = [a for a in free if not any(b.startswith(f"{a}.") for b in free)]
            found += inner if len(inner) > 1 else []
        parents = set(map(_parent, found))
        odd = [a for names in by_class.values() for a in names if _parent(a) in parents]
        return found + [name for name in odd if not _overlaps(name, found)]

    def _size(self, names: list[str]) -> tuple[int, int]:
        """Blocks have the same weights as the stages that hold them, but there are more of them."""
        return sum(weights_of(self.modules[name]) for name in names), len(names)

    def checked(self, names: list[str]) -> list[str]:
        for name in names:
            if name not in self.calls or _overlaps(name, set(names) - {name}):
                raise DepthboundError(
                    f"blocks: the model should call {name!r} exactly once, on a tensor, and "
                    "outside the other blocks"
                )
        return [name for name in names if name in self.steady]

    def blocks(self, names: list[str]) -> list[Block]:
        blocks, run, previous = [], -1, None
        for name in filter(names.__contains__, self.calls):
            module, call = self.modules[name], self.calls[name]
            leaves = (part for part in module.modules() if not any(True for _ in part.children()))
            first = next(filter(weights_of, leaves), None)
            axis = 1 if isinstance(first, CHANNELS_FIRST) else -1
            form = Form(axis, call.entries, has_skip=name not in self.branches)
            place = _parent(name), call.before, axis, form.has_skip
            run, previous = run + (place != previous), place
            blocks.append(Block(name, form, run, call.before[axis], weights_of(module)))
        return blocks


def names_of(model: nn.Module, blocks: Any) -> list[str]:
    """The names of the blocks that the user gave: in one container, or as a list."""
    names = {module: name for name, module in model.named_modules()}
    by_name = {name: module for module, name in names.items()}
    is_one = isinstance(blocks, str | nn.Module) and (blocks in names or isinstance(blocks, str))
    found = []
    for given in [blocks] if is_one else blocks:
        if (module := by_name.get(given, given)) not in names:
            raise DepthboundError(f"blocks: the model has no module {given!r:.80}")
        holds_blocks = is_one or isinstance(module, nn.ModuleList)
        found += [names[part] for part in (module.children() if holds_blocks else [module])]
    return found


def find(model: nn.Module, batch: Batch, names: list[str] | None) -> tuple[list[Block], int]:
    """The blocks that can go, and how many there are with those that change the state's shape."""
    finder = _Finder(model, batch)
    found = finder.residual() if names is None else finder.checked(names)
    if not found:
        raise DepthboundError(
            "found no repeated residual blocks that return a state of the shape that they take. "
            "Name them with blocks=[...]"
        )
    families = set(map(finder.family, found))
    reshaping = [
        name
        for name in finder.calls
        if name not in finder.steady and finder.family(name) in families
    ]
    return finder.blocks(found), len(found) + len(reshaping)
