"""The scikit-learn estimators."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import column_or_1d

from . import _labels, _native
from ._base import Reader
from ._results import Explanation, Picture
from ._tables import beside, by_position, column

# Trains a table's members elsewhere, and returns their parts.
Elsewhere = Callable[[pa.Table, dict[str, Any]], Sequence[bytes]]


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(Reader):
    method: Literal["cells", "ef", "vf"] = "cells"
    metric: str | None = None
    members: int | None = None
    time: str | None = None
    time_limit: float | None = None
    backbone: str | None = None
    weights: str | PathLike[str] | None = None
    stages: int | None = None
    marks: Literal["both", "digits", "gauges"] = "both"
    size: int | Literal["auto"] | None = None
    gauges: bool = False
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    validation: float | None = None
    device: Literal["cpu", "gpu"] = "cpu"

    _task: ClassVar[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Rows without a label are left out. Rows that share a value of `groups` are held out together."""
        return self._fit(X, y, sample_weight, groups)

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, elsewhere: Elsewhere | None = None) -> Self:
        (table, names), parameters = self._training_table(X), self._parameters() | {"task": self._task}
        target, label_type = self._target(self._vector(y), parameters)
        table, parameters["target"] = beside(table, getattr(y, "name", None), "y", target)
        if sample_weight is not None:
            name = getattr(sample_weight, "name", None)
            table, parameters["weight"] = beside(table, name, "sample_weight", weights(sample_weight))
        if groups is not None:
            table, parameters["group"] = beside(table, None, "groups", column(column_or_1d(np.asarray(groups))))
        parts = elsewhere(table, parameters) if elsewhere else []
        with self._watcher() as watcher:
            self._adopt(_native.fit(_native.Table(table, parameters), parameters, label_type, parts, watcher), names)
        return self

    def _target(self, y: NDArray[Any], parameters: dict[str, Any]) -> tuple[pa.Array, str | None]:
        """The target as the core is to read it in training, and the type of its labels."""
        return self._later_target(y), None

    def _later_target(self, y: NDArray[Any]) -> pa.Array:
        return column(y.astype(float) if y.dtype == bool else y)

    def _vector(self, y: Any) -> NDArray[Any]:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        values = np.where(y.mask, np.array(None), y.data) if np.ma.is_masked(y) else np.asarray(y)
        if values.dtype.kind == "f" and hasattr(y, "to_list") and np.isnan(values).any():
            values = np.array(y.to_list(), object)  # NumPy has made floats of any integers with gaps
        return np.asarray(column_or_1d(values, warn=True))

    def _adopt(self, model: _native.Model, names: list[str] | None) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(model.describe())
        self.model_, self._target_name = model, about["target"]
        self.validation_scores_: dict[str, float] | None = (about["validation"] or {}).get("metrics")
        if about["importances"] is not None:
            self.feature_importances_ = np.array(about["importances"])
        self._remember(about["inputs"], names)
        return about

    def _scores(self, X: Any) -> tuple[NDArray[np.float64], NDArray[np.uint32]]:
        table = self._table(X)
        with self._watcher() as watcher:
            return self.model_.predict(table, watcher)

    def _labels_of(self, places: NDArray[np.uint32]) -> NDArray[Any] | None:
        return None

    def explain(self, X: Any) -> Explanation:
        """Each column's contribution to each row's prediction."""
        table = self._table(X)
        with self._watcher() as watcher:
            columns, contributions, base, scores, classes = self.model_.explain(table, watcher)
        return Explanation(columns, contributions, base, scores, self._labels_of(classes))

    def report(
        self, X: Any, y: Any, path: str | PathLike[str] = "report.html", *, train: tuple[Any, Any] | None = None
    ) -> Path:
        """Writes a web page on how well the model does on these rows. `train` is the X and y that it was fitted to."""
        if train is not None and not (isinstance(train, tuple | list) and len(train) == 2):
            raise ValueError("train must be a pair: the training rows' X and y")
        table, training = self._labelled(X, y), self._labelled(*train) if train else None
        with self._watcher() as watcher:
            self.model_.report(table, training, path, watcher)
        return Path(path)

    def _labelled(self, X: Any, y: Any) -> _native.Table:
        columns, names = self._named(X)
        table = columns.arrow(names)
        table = table.select([at for at, name in enumerate(names) if name != self._target_name])
        return _native.Table(
            beside(table, self._target_name, "y", self._later_target(self._vector(y)))[0], self._reading()
        )

    def pictures(self, X: Any) -> NDArray[np.uint8]:
        """What the network sees, as rows by height by width by channels. An exported `ef` or `vf` graph takes these."""
        table = self._table(X)
        with self._watcher() as watcher:
            return self.model_.draw(table, watcher)

    def picture(self, X: Any, row: int = 0) -> Picture:
        """What the network sees of the row at this position."""
        columns, names = self._named(X)
        if not -columns.rows <= row < columns.rows:
            raise ValueError(f"there is no row {row} among {columns.rows}")
        table = _native.Table(columns.arrow(names).slice(row % columns.rows, 1), self._reading())
        pixels = self.model_.draw(table, self._watcher())[0]
        return Picture(pixels, _native.png(pixels))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a `.stml` file, which `load` and the `supertml` command open."""
        self._check_fitted()
        self.model_.save(path)

    def export(self, path: str | PathLike[str]) -> None:
        """Writes an ONNX graph."""
        self._check_fitted()
        self.model_.export(path)


def weights(sample_weight: Any) -> pa.Array:
    values = np.asarray(sample_weight, dtype=np.float64)
    if values.ndim != 1:
        raise ValueError(f"sample_weight must have one number per row, and has the shape {values.shape}")
    return pa.array(values)


@dataclass(kw_only=True, repr=False, eq=False)
class SuperTMLClassifier(ClassifierMixin, Estimator):
    """Predicts a class from a table of numbers, strings, dates and missing values.

    Each parameter is the flag of `supertml fit` that has its name; None is the flag's default.
    """

    positive: Any = None
    threshold: float | None = None

    _task = "classification"

    def _target(self, y: NDArray[Any], parameters: dict[str, Any]) -> tuple[pa.Array, str | None]:
        target, label_type = _labels.encode(y, parameters["missing"])
        if self.positive is not None:
            parameters["positive"] = _labels.encode_later(np.array([self.positive]), label_type)[0].as_py()
        return target, label_type

    def _later_target(self, y: NDArray[Any]) -> pa.Array:
        return _labels.encode_later(y, self._label_type)

    def _adopt(self, model: _native.Model, names: list[str] | None) -> dict[str, Any]:
        about = super()._adopt(model, names)
        self._label_type = about["label_type"]
        self._labels = _labels.decode(about["classes"], self._label_type)
        # The core sorts labels as people do, and scikit-learn expects NumPy's order.
        self._order = np.argsort(self._labels)
        self.classes_ = self._labels[self._order]
        return about

    def _labels_of(self, places: NDArray[np.uint32]) -> NDArray[Any]:
        return self._labels[places]

    def predict(self, X: Any) -> NDArray[Any]:
        return self._labels_of(self._scores(X)[1])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Calibrated probabilities, in the order of `classes_`."""
        return self._scores(X)[0].take(self._order, axis=1)


@dataclass(kw_only=True, repr=False, eq=False)
class SuperTMLRegressor(RegressorMixin, Estimator):
    """Predicts a number from a table of numbers, strings, dates and missing values.

    Each parameter is the flag of `supertml fit` that has its name; None is the flag's default.
    """

    _task = "regression"

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._scores(X)[0][:, 0]


def load(path: str | PathLike[str], *, device: Literal["cpu", "gpu"] = "cpu") -> SuperTMLClassifier | SuperTMLRegressor:
    """Opens a `.stml` file from `save` or `supertml fit`. This runs no code from the file."""
    model = _native.Model.load(path, {"device": device})
    about = json.loads(model.describe())
    kind = SuperTMLClassifier if about["task"] == "classification" else SuperTMLRegressor
    known = {
        name: about[name] for name in ("method", "backbone", "stages", "size", "gauges", "members") if name in about
    }
    estimator, inputs = kind(**known, device=device), about["inputs"]
    estimator._adopt(model, None if inputs == by_position(len(inputs)) else inputs)
    return estimator
