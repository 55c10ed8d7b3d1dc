"""What an archive keeps of a data set: enough to describe it, and to predict new rows."""

from dataclasses import dataclass, field
from math import isfinite
from typing import Any

import numpy as np

from depthbound.data.encoding import Encoding
from depthbound.data.labels import Labelling
from depthbound.data.samples import Scaling

_NULLS = {"category": np.nan, "low": -np.inf, "high": np.inf}  # what null stands for in JSON


@dataclass(frozen=True)
class Facts:
    features: list[str]
    labelling: Labelling
    encoding: Encoding
    label: str = ""
    categories: dict[str, dict[str, int]] = field(default_factory=dict)
    missing: list[str] | None = None
    left_out: dict[str, str] = field(default_factory=dict)  # columns, and why
    unlabelled: int = 0
    missing_values: int = 0
    class_sizes: list[int] = field(default_factory=list)  # among the training rows
    test_rows: int = 0
    repeated_test_rows: int = 0  # whose features a training row has too
    conflicts: list[list[int]] = field(default_factory=list)  # equal inputs with different labels
    dates: dict[str, str] = field(default_factory=dict)  # the features that are, and their formats
    errors: dict[str, int] = field(default_factory=dict)  # cells with a spreadsheet's error
    group: str = ""  # the column whose subjects stay on one side of each split
    subjects: int = 0
    time: str = ""  # the column by which each split holds later rows
    doubts: list[str] = field(default_factory=list)
    copies: int = 0  # rows that are kept with an earlier, equal one
    unused_rows: int = 0  # that neither train nor test, since they would tie the two together
    wild: list[str] = field(default_factory=list)  # the features with cells far from the others
    scoring: str | None = None

    @classmethod
    def of_points(cls, features: int, labelling: Labelling) -> "Facts":
        """The facts of a generated data set, whose inputs are used as they are."""
        names = [f"x{number + 1}" for number in range(features)]
        return cls(names, labelling, Encoding.only_scaling(Scaling.identity(features)))

    @property
    def classes(self) -> list[str]:
        return self.labelling.classes.tolist()

    @property
    def used(self) -> list[str]:
        return [name for name in self.features if name not in self.left_out]

    def as_json(self) -> dict[str, Any]:
        plain = {k: v for k, v in vars(self).items() if k not in ("labelling", "encoding")}
        labels = {"label_mean": self.labelling.mean, "label_scale": self.labelling.scale}
        arrays = {
            name: [each if isfinite(each) else None for each in array.tolist()]
            for name, array in self.encoding._asdict().items()
        }
        return plain | {"classes": self.classes} | labels | arrays

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Facts":
        """Format 1 has only the features, classes, mean, scale and conflicts."""
        rest = dict(stored)
        arrays = {
            name: np.array([_NULLS[name] if each is None else each for each in rest.pop(name)])
            for name in Encoding._fields
            if name in rest
        }
        encoding = Encoding.only_scaling(Scaling(arrays["mean"], arrays["scale"]))._replace(
            **arrays
        )
        classes = np.array(rest.pop("classes"), object)
        labelling = Labelling(classes, rest.pop("label_mean", 0.0), rest.pop("label_scale", 1.0))
        return cls(labelling=labelling, encoding=encoding, **rest)
