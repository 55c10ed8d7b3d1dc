"""The kinds of value in a config: numbers as people type them, and axes of one or many."""

# mypy: disable-error-code="valid-type"

from contextlib import suppress
from math import floor, inf, isclose
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from depthbound import limits


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        ser_json_inf_nan="strings",
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    if isinstance(value, str):
        if value.lower() in (".inf", "∞"):
            return inf
        with suppress(ValueError):
            value = float(value)
    return value + 0 if isinstance(value, float) else value  # -0.0 + 0 is 0.0


_Number = BeforeValidator(_number)
Finite = Annotated[float, Field(allow_inf_nan=False), _Number]
Share = Annotated[float, Field(gt=0, le=1), _Number]
Positive = Annotated[float, Field(ge=1e-12, le=1e12), _Number]
Power = Annotated[float, Field(ge=1, le=16), _Number]
Norm = Annotated[float, Field(ge=1), _Number]
Name = Annotated[str, Field(min_length=1, max_length=200)]


def whole(low: int, high: int) -> Any:
    def exact(value: Any) -> Any:  # a float would round counts near 2^53
        number = int(value) if isinstance(value, str) and value.isdecimal() else _number(value)
        return int(number) if isinstance(number, float) and number.is_integer() else number

    return Annotated[int, Field(ge=low, le=high), BeforeValidator(exact)]


def real(**bounds: Any) -> Any:
    return Annotated[float, Field(**bounds), _Number]


AUTO_BINS = -1
Bins = Annotated[
    int,
    Field(ge=AUTO_BINS, le=256),
    BeforeValidator(
        lambda value: AUTO_BINS if value == "auto" else _number(value),
        json_schema_input_type=int | Literal["auto"],
    ),
]


class Span(Section):
    """Evenly spaced values from one end to the other."""

    start: Finite = Field(alias="from")
    stop: Finite = Field(alias="to")
    step: real(gt=0, allow_inf_nan=False) | None = None
    log: whole(2, limits.CASES) | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.stop < self.start:
            raise ValueError("'to' should be at least 'from'")
        if self.log and (self.step or self.start <= 0):
            raise ValueError("'log' needs a positive 'from' and no 'step'")
        if max(-self.start, self.stop) > limits.VALUE or (
            self.log and self.start < 1 / limits.VALUE
        ):
            raise ValueError(
                f"should have ends of a size from {1 / limits.VALUE} to {limits.VALUE}"
            )
        if not self.log and not self.step and not (self.stop - self.start).is_integer():
            raise ValueError("needs a 'step' or 'log': steps of 1 would miss 'to'")
        if not self.log and (self.stop - self.start) / (self.step or 1) >= limits.CASES:
            raise ValueError(f"should span at most {limits.CASES:,} values, the limit on cases")
        return self

    @property
    def count(self) -> int:
        return self.log or floor((self.stop - self.start) / (self.step or 1) + 1e-9) + 1

    def values(self, integral: bool) -> list[float]:
        if self.log:
            ratio = self.stop / self.start
            exact = [self.start * ratio ** (i / (self.log - 1)) for i in range(self.log)]
        else:
            exact = [self.start + i * (self.step or 1) for i in range(self.count)]
        # Rounded, 0.1 + 0.2 is the same case as 0.3.
        return [round(v) if integral and self.log else float(f"{v:.12g}") for v in exact]


def axis(kind: Any) -> Any:
    """One value of `kind`, a list of them, or a `Span`."""
    integral = get_args(kind)[0] is int

    def listed(value: Any) -> list:
        if isinstance(value, dict):
            return Span.model_validate(value).values(integral)
        values = value if isinstance(value, list | tuple) else [value]
        if not values:
            raise ValueError("should have at least one value")
        return list(values)

    return Annotated[
        list[kind], BeforeValidator(listed, json_schema_input_type=kind | list[kind] | Span)
    ]


def snapped(value: Any) -> Any:
    """0.3 for 0.1 + 0.2, but a third for a third. Anything but a float passes as it is."""
    if isinstance(value, float) and isclose(short := float(f"{value:.12g}"), value, rel_tol=1e-15):
        return short
    return value
