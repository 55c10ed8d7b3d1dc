"""Load users' data sets, activations and losses from Python files."""

import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from depthbound.data.generators import DATASETS, Generator
from depthbound.errors import DepthboundError
from depthbound.model import parts
from depthbound.model.activations import ACTIVATIONS, Activation
from depthbound.model.formulas import RULES
from depthbound.model.losses import LOSSES, Loss

_BUILT_IN: dict[str, Mapping] = {"DATASETS": DATASETS, "ACTIVATIONS": ACTIVATIONS, "LOSSES": LOSSES}

_generators: dict[str, Generator] = {}
loaded: list["Plugin"] = []  # those of the latest `load`, for workers to load too


class Plugin(NamedTuple):
    """A plugin's file. It travels as text, so that a worker needs no copy on disk."""

    path: str
    source: str

    @classmethod
    def read(cls, path: str | Path) -> "Plugin":
        try:
            return cls(str(path), decode_source(Path(path).expanduser().read_bytes()))
        except (OSError, SyntaxError, UnicodeError) as error:
            reason = getattr(error, "strerror", error)
            raise DepthboundError(f"cannot read the plugin {path}: {reason}") from None


class Parts(NamedTuple):
    """The plugins' parts, by name. An activation or a loss is given by its digest."""

    datasets: dict[str, Generator]
    activations: dict[str, str]
    losses: dict[str, str]

    def digests_for(self, axes: Mapping[str, Any]) -> dict[str, str]:
        """The digest fields of a case with these axes, where it uses a plugin's parts."""
        found = {}
        for axis, field, built_in, own in (
            ("activation", "activation_digest", ACTIVATIONS, self.activations),
            ("terminal", "loss_digest", LOSSES, self.losses),
        ):
            if (name := axes.get(axis)) in own:
                found[field] = own[name]
            elif name is not None and name not in built_in:
                *others, last = map(repr, [*built_in, *own])
                raise DepthboundError(f"{axis}: {name!r} should be {', '.join(others)} or {last}")
        return found


NO_PARTS = Parts({}, {}, {})


@contextmanager
def _blaming(path: str, what: str, function: Any = None) -> Iterator[None]:
    """Name the plugin's line that raised or, failing that, the line where `function` starts."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == path]
        start = getattr(getattr(function, "__code__", None), "co_firstlineno", None)
        line = lines[-1] if lines else getattr(error, "lineno", start)
        plain = isinstance(error, DepthboundError)
        reason = str(error) if plain else f"{type(error).__name__}: {getattr(error, 'msg', error)}"
        if lines and what.startswith(("the activation", "the loss")):
            reason += f". {RULES}"
        place = f"{path}, line {line}" if line else path
        raise DepthboundError(": ".join(filter(None, [place, what, reason]))) from None


def _generator(path: str, name: str, function: Callable) -> Generator:
    with _blaming(path, what := f"the data set {name!r}", function):
        generator = Generator.of(function)
    draw = _blaming_calls(generator.training, path, what, function)
    return generator._replace(training=draw, fresh=draw)


def _blaming_calls(draw: Callable, *blamed: Any) -> Callable:
    def call(*arguments: Any) -> Any:
        with _blaming(*blamed):
            return draw(*arguments)

    return call


def _digest(path: str, name: str, part: Any, kind: type) -> str:
    with _blaming(path, f"the {kind.__name__.lower()} {name!r}", getattr(part, "value", None)):
        if not isinstance(part, kind):
            raise DepthboundError(f"should be a depthbound.{kind.__name__}")
        return parts.admit(part)  # type: ignore[arg-type]


@cache
def _parts_of(plugin: Plugin) -> Parts:
    path, module = plugin.path, ModuleType(f"depthbound_plugin_{Path(plugin.path).stem}")
    module.__file__, sys.modules[module.__name__] = path, module  # where dataclasses look for it
    with _blaming(path, ""):
        exec(compile(plugin.source, path, "exec"), vars(module))
        if not vars(module).keys() & _BUILT_IN.keys():
            raise DepthboundError(f"it should define one of {', '.join(_BUILT_IN)}")
        for kind, built_in in _BUILT_IN.items():
            if not isinstance(own := vars(module).setdefault(kind, {}), Mapping):
                raise DepthboundError(f"{kind} should be a dictionary, by name")
            for name in own.keys() & built_in.keys():
                raise DepthboundError(f"{kind}: {name!r} is built in; choose another name")
    return Parts(
        {name: _generator(path, name, function) for name, function in module.DATASETS.items()},
        {name: _digest(path, name, part, Activation) for name, part in module.ACTIVATIONS.items()},
        {name: _digest(path, name, part, Loss) for name, part in module.LOSSES.items()},
    )


def load(plugins: Sequence[Sequence[str]]) -> Parts:
    """Run these plugins, or their paths and sources, so that their parts can be used."""
    found = Parts({}, {}, {})
    for plugin in dict.fromkeys(map(Plugin._make, plugins)):
        for so_far, more in zip(found, _parts_of(plugin)):
            for name in so_far.keys() & more.keys():  # type: ignore[attr-defined]
                raise DepthboundError(f"{plugin.path}: another plugin defines {name!r} too")
            so_far.update(more)  # type: ignore[attr-defined]
    _generators.update(found.datasets)
    loaded[:] = map(Plugin._make, plugins)
    return found


def generator(name: str) -> Generator:
    return DATASETS.get(name) or _generators[name]


def parts_among(axes: dict[str, Any]) -> Parts:
    """The parts that a program passes as `activation` or `terminal`. Each is replaced by a name."""
    found = Parts({}, {}, {})
    for axis, own in (("activation", found.activations), ("terminal", found.losses)):
        if isinstance(part := axes.get(axis), Activation | Loss):
            try:
                axes[axis], own["own"] = "own", parts.admit(part)
            except (DepthboundError, TypeError, AttributeError) as error:
                hint = "" if isinstance(error, DepthboundError) else f". {RULES}"
                raise DepthboundError(f"{axis}: {error}{hint}") from None
    return found
