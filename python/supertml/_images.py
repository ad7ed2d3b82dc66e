"""Pictures for a network of the user's own."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from . import _native
from ._base import Reader
from ._tables import beside, column


@dataclass(kw_only=True, repr=False, eq=False)
class SuperTMLImages(TransformerMixin, Reader, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Turns a table into bytes of rows by height by width by channels: one channel, or three with `gauges`.

    `method="vf"` sizes the cells by importance, and so needs `y`. The other parameters are the estimators'.
    """

    method: Literal["ef", "vf", "cells"] = "ef"
    size: int | Literal["auto"] | None = None
    gauges: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        (table, names), parameters = self._training_table(X), self._parameters()
        inputs = table.column_names
        if self.method == "vf":
            if y is None:
                raise ValueError("method='vf' sizes its cells by importance, so it needs y")
            table, parameters["target"] = beside(table, None, "y", column(np.ravel(y)))
        with self._watcher() as watcher:
            self.renderer_ = _native.Renderer.learn(_native.Table(table, parameters), parameters, watcher)
        self._remember(inputs, names)
        return self

    def transform(self, X: Any) -> NDArray[np.uint8]:
        table = self._table(X)
        with self._watcher() as watcher:
            return self.renderer_.draw(table, watcher)
