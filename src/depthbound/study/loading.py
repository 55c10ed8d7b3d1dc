"""Read config files, and turn what is wrong with them into plain messages."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError

from depthbound import limits
from depthbound.errors import DepthboundError
from depthbound.study.config import Config
from depthbound.study.values import Span

Model = TypeVar("Model", bound=BaseModel)

_MERGE, _NULL = "tag:yaml.org,2002:merge", "tag:yaml.org,2002:null"
_NO_BREAK_SPACE = "\xa0".encode()  # which text that is pasted from a page may have for a space
_SPACING = re.compile(rb"(?:^|[:,-])(?: |%s)+" % _NO_BREAK_SPACE, re.MULTILINE)


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys, and leaves scalars as text for the models to read.

    YAML's own rules make `010` eight, a column named `no` false, and `1e-3` text.
    """

    yaml_implicit_resolvers = {  # noqa: RUF012
        start: [rule for rule in rules if rule[0] in (_MERGE, _NULL)]
        for start, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key {key.value!r} is repeated; give it once, with a list of values"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


def _value_count(node: Any, known: dict[int, int]) -> int:
    """How many values there would be with every alias and range spelt out."""
    if not isinstance(node, list | dict):
        return 1
    if id(node) not in known:
        children = node.values() if isinstance(node, dict) else node
        known[id(node)] = sum(_value_count(child, known) for child in children)
        if isinstance(node, dict) and "from" in node:
            with suppress(ValidationError):  # which the models explain
                known[id(node)] = Span.model_validate(node).count
    return known[id(node)]


def read_settings(path: Path) -> dict:
    try:
        text = _SPACING.sub(lambda gap: gap[0].replace(_NO_BREAK_SPACE, b" "), path.read_bytes())
        settings = yaml.load(text, _Loader)
        count = _value_count(settings, {})
    except RecursionError:
        raise DepthboundError(
            f"{path} is nested too deeply; check its brackets and aliases"
        ) from None
    except OSError as error:
        raise DepthboundError(f"cannot read the config {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise DepthboundError(f"{path}{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise DepthboundError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(settings, dict):
        raise DepthboundError(f"{path} should hold keys such as 'sweep:' at its top level")
    if count > limits.SPELT_OUT:
        raise DepthboundError(
            f"{path} has {count:,} values, with its ranges and aliases spelt out; the limit is "
            f"{limits.SPELT_OUT:,}"
        )
    return settings


def _merged(base: Mapping, changes: Mapping) -> dict:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
        merged[key] = _merged(merged[key], value) if nested else value
    return merged


def _inner_model(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_inner_model, get_args(annotation))), None)


def _allowed_keys(model: type[BaseModel], location: Sequence) -> list[str]:
    steps = iter(location)
    for step in steps:
        if step in model.model_fields:
            annotation = model.model_fields[step].annotation
            model = _inner_model(annotation) or Span
            if getattr(annotation, "__origin__", None) is dict:
                next(steps, None)  # a name that the user chose
    return [field.alias or name for name, field in model.model_fields.items()]


def _explain(model: type[BaseModel], error: Mapping) -> str:
    *parents, last = error["loc"] or [""]
    if isinstance(last, int) and not isinstance(error["input"], dict):
        parents, last = parents[:-1], parents[-1]  # the value itself says which entry is meant
    key = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step}" for step in [*parents, last]
    )[1:]
    value = error["input"]
    with suppress(TypeError, ValueError, OverflowError):
        value = value if isinstance(value, bool) else f"{float(value):.16g}"
    value = value if isinstance(value, str) and value[-1:].isdigit() else short_repr(value)
    rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if error["type"] == "extra_forbidden":
        allowed = _allowed_keys(model, parents)
        hint = "".join(
            f" Did you mean {name!r}?" for name in get_close_matches(str(last), allowed, 1)
        )
        return f"{key}: unknown key (with value {value}).{hint} Allowed: {', '.join(allowed)}"
    if error["type"] == "missing":
        return f"{key}: is required"
    if error["type"] == "model_type":
        rule = "should be a set of 'key: value' pairs"
    return f"{key}: {rule} (got {value})" if key else rule


def validated(model: type[Model], settings: Mapping, source: str) -> Model:
    try:
        return model.model_validate(settings)
    except ValidationError as failure:
        lines = list(dict.fromkeys(_explain(model, error) for error in failure.errors()[:10]))
        raise DepthboundError("\n  ".join([f"{source}:", *lines])) from None


def default_config() -> Path:
    """The config in the working directory: as `depthbound init` writes it, or as a clone has it."""
    for path in (Path("config.yaml"), Path("config/config.yaml")):
        if path.exists():
            return path
    raise DepthboundError(
        "there is no config.yaml here. Run 'depthbound init', or give --configfile"
    )


def load_config(paths: Sequence[Path], overrides: Mapping | None = None) -> Config:
    """Later files override earlier ones, and `overrides` all of them."""
    settings: dict = {"output": Path("results", paths[-1].stem)}
    for changes in [*map(read_settings, paths), overrides or {}]:
        # A section whose lines are all commented out is as good as absent.
        settings = _merged(settings, {k: v for k, v in changes.items() if v is not None})
    return validated(Config, settings, " + ".join(map(str, paths)))
