"""What an estimator gives back beside arrays."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Explanation:
    """For each row, `base + contributions.sum(axis=1)` is `scores`."""

    columns: list[str]
    """The columns that the model takes. A date is one column."""
    contributions: NDArray[np.float64]
    """Rows by columns."""
    base: NDArray[np.float64]
    """The score with every column hidden."""
    scores: NDArray[np.float64]
    """The predicted number, or the probability of the row's entry in `classes`."""
    classes: NDArray[Any] | None
    """The positive one of two classes, or else the predicted one. None for regression."""


@dataclass(frozen=True, eq=False)
class Picture:
    """One row as the network sees it. A notebook shows it."""

    pixels: NDArray[np.uint8] = field(repr=False)
    """Height by width by channels."""
    png: bytes = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png
