"""Turn a user's formula into text, by calling it on symbols.

The text has every helper and constant written out. So it names the formula, whatever else its file
holds, and Numba can compile it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial, partialmethod
from math import e, log, pi
from types import SimpleNamespace
from typing import Any

import numpy as np

FUNCTIONS = "sqrt", "exp", "log", "tanh", "arctan", "fabs", "fmax", "fmin", "sign"
RULES = f"A formula may use arithmetic, and these functions of `math`: {', '.join(FUNCTIONS)}"


def _text(term: Any) -> str:
    return term.text if isinstance(term, _Term) else f"({float(term)!r})"


def _call(name: str, *terms: Any) -> Any:
    if not any(isinstance(term, _Term) for term in terms):
        return getattr(np, name)(*terms)
    return _Term(f"math.{name}({', '.join(map(_text, terms))})")


class _Term:
    __array_ufunc__ = None  # so that a NumPy number times a term comes to us

    def __init__(self, text: str) -> None:
        self.text = text

    def _before(self, operator: str, other: Any) -> "_Term":
        return _Term(f"({self.text} {operator} {_text(other)})")

    def _after(self, operator: str, other: Any) -> "_Term":
        return _Term(f"({_text(other)} {operator} {self.text})")

    __add__, __radd__ = partialmethod(_before, "+"), partialmethod(_after, "+")
    __sub__, __rsub__ = partialmethod(_before, "-"), partialmethod(_after, "-")
    __mul__, __rmul__ = partialmethod(_before, "*"), partialmethod(_after, "*")
    __truediv__, __rtruediv__ = partialmethod(_before, "/"), partialmethod(_after, "/")

    def __neg__(self) -> "_Term":
        return _Term(f"(-{self.text})")

    def __abs__(self) -> "_Term":
        return _call("fabs", self)

    def __pow__(self, power: Any) -> "_Term":
        """The kernels have only whole powers."""
        if isinstance(power, _Term) or (2 * power) % 1:
            return _call("exp", power * _call("log", self))
        if power % 1:
            return _call("sqrt", self) ** (2 * power)
        if power < 0:
            return (self**-power)._after("/", 1)
        return _Term(f"({self.text} ** {int(power)})")

    def __rpow__(self, base: float) -> "_Term":
        return _call("exp", self * log(base))

    def _refuse_branch(self, *_: Any) -> Any:
        raise TypeError("a formula cannot compare or branch; use math.fmax, math.fmin or math.sign")

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __eq__ = _refuse_branch


_MATH = SimpleNamespace(pi=pi, e=e, **{name: partial(_call, name) for name in FUNCTIONS})


@cache
def _function(text: str) -> Callable:
    return eval(text, {})  # only ever text that `Formula.of` has made


@dataclass(frozen=True)
class Formula:
    """Called as the function that it was made from."""

    text: str

    @classmethod
    def of(cls, function: Callable, *arguments: str) -> "Formula":
        """`function` takes `math`, and then these arguments."""
        if isinstance(function, Formula):
            return function
        result = function(_MATH, *map(_Term, arguments))
        return cls(f"lambda math, {', '.join(arguments)}: {_text(result)}")

    @property
    def function(self) -> Callable:
        return _function(self.text)

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)
