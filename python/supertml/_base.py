"""What the estimators and the transformer share: how they read tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_array

from . import _native
from ._tables import Columns
from ._watcher import Watcher


@dataclass(kw_only=True, repr=False, eq=False)
class Reader(BaseEstimator):
    column_types: Mapping[str, str] | None = None
    missing: Sequence[str | float] | None = None
    decimal: str | None = None
    date_order: str | None = None
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None
    verbose: int = 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _parameters(self) -> dict[str, Any]:
        parameters = dict(self.get_params())
        if isinstance(self.random_state, np.random.RandomState):
            parameters["random_state"] = self.random_state.randint(2**31)
        if isinstance(self.missing, str | int | float):
            parameters["missing"] = [self.missing]
        return parameters

    def _watcher(self) -> Watcher:
        return Watcher(self.n_jobs, self.verbose)

    def _training_table(self, X: Any) -> tuple[pa.Table, list[str] | None]:
        """Also forgets any earlier fit, and returns the columns' names if they have any."""
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        columns = Columns(X)
        if columns.rows < 2 or columns.width < 1:
            check_array(np.empty((columns.rows, columns.width)), ensure_min_samples=2, estimator=self)
        return columns.arrow(columns.labels), columns.names

    def _remember(self, inputs: list[str], names: list[str] | None) -> None:
        self._inputs, self.n_features_in_ = inputs, len(inputs)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _check_fitted(self) -> None:
        """scikit-learn's own check takes as long as a prediction."""
        if not hasattr(self, "n_features_in_"):
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")

    def _named(self, X: Any) -> tuple[Columns, list[str]]:
        """Columns go by name where both tables have names, and otherwise by position."""
        self._check_fitted()
        columns = Columns(X)
        if columns.names and hasattr(self, "feature_names_in_"):
            return columns, columns.names
        if columns.is_labelled and set(self._inputs) <= set(columns.labels):
            return columns, columns.labels
        if columns.width != self.n_features_in_:
            raise ValueError(
                f"X has {columns.width} features, but {type(self).__name__} is expecting {self.n_features_in_} "
                "features as input."
            )
        return columns, self._inputs

    def _reading(self) -> dict[str, Any]:
        """A model remembers its column types and missing values, but a later table may need these."""
        return {"decimal": self.decimal, "date_order": self.date_order}

    def _table(self, X: Any) -> _native.Table:
        columns, names = self._named(X)
        return columns.native(names, self._reading())
