"""Whatever users bring, as Arrow. The core then reads the cells as it reads those of a file."""

import sys
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import issparse
from sklearn.utils import check_array

from . import _native

# Up to this many rows, lists of Python values are quicker than Arrow's conversions.
FEW_ROWS = 4


class Columns:
    """A pandas frame, an Arrow table or a 2-D array, not yet converted."""

    def __init__(self, table: Any) -> None:
        if isinstance(table, list) and table and isinstance(table[0], Mapping):
            table = {name: [row.get(name) for row in table] for name in {key: 0 for row in table for key in row}}
        elif issparse(table):
            table = table.toarray()
        labels: list[Any] = []
        if is_pandas(table):
            labels = table.columns.tolist()
        elif isinstance(table, Mapping):
            labels, is_row = list(table), all(np.ndim(values) == 0 for values in table.values())
            table = pa.table(
                [column([values] if is_row else values) for values in table.values()], names=list(map(str, labels))
            )
        elif hasattr(table, "__arrow_c_stream__") and len(getattr(table, "shape", (0, 0))) == 2:
            table = pa.table(table)
            labels = table.column_names
        else:
            table = matrix(table)
        self.table, (self.rows, self.width) = table, table.shape
        self.names: list[str] | None = labels if labels and all(isinstance(it, str) for it in labels) else None
        self.is_labelled = bool(labels)
        # A frame's column 0 is an array's first, wherever it has been moved.
        self.labels = self.names or [f"x{it}" if isinstance(it, int) else str(it) for it in labels or range(self.width)]

    def arrow(self, names: Sequence[str]) -> pa.Table:
        if isinstance(self.table, pa.Table):
            return self.table.rename_columns(names)
        parts = (series for _, series in self.table.items()) if is_pandas(self.table) else self.table.T
        return pa.table([column(values) for values in parts], names=names)

    def cells(self) -> Any:
        """Rows of values that keep their own types."""
        if not is_pandas(self.table):
            return list(self.table) if self.table.dtype.kind in "mM" else self.table.tolist()
        first = self.table.iloc[0]
        # `iloc` is much the quicker, but makes floats of the integers among floats.
        return [first.tolist()] if self.rows == 1 and first.dtype == object else self.table.to_numpy(object).tolist()

    def native(self, names: Sequence[str], parameters: Mapping[str, Any]) -> _native.Table:
        is_small = 0 < self.rows <= FEW_ROWS and not isinstance(self.table, pa.Table)
        if is_small and (table := _native.Table.from_rows(names, self.cells(), parameters)):
            return table
        return _native.Table(self.arrow(names), parameters)


def by_position(width: int) -> list[str]:
    return [f"x{place}" for place in range(width)]


def is_pandas(table: object) -> bool:
    return "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame)


def matrix(table: Any) -> Any:
    if isinstance(table, str | PathLike) or hasattr(table, "collect"):
        raise ValueError(f"X must be a table in memory, not a {type(table).__name__}; read or collect it first")
    if isinstance(table, list | tuple) and np.asarray(table).dtype.kind == "U":
        table = np.array(table, dtype=object)  # or NumPy would turn the numbers among strings into strings
    if np.ma.is_masked(table):
        table = np.where(table.mask, None, table.data)
    if type(table) is np.ndarray and table.ndim == 2 and table.size and table.dtype.kind != "c":
        return table  # spares the checks' time
    return check_array(table, dtype=None, ensure_all_finite=False, input_name="X")


def column(values: Any) -> pa.Array | pa.ChunkedArray:
    """NaN is missing. A column that has no one type becomes strings."""
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise ValueError("Complex data not supported")
    try:
        array = pa.array(values, from_pandas=True)
        # Periods and intervals are read as they would be written.
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    except (pa.ArrowException, TypeError, OverflowError):
        pass
    return pa.array([None if value is None else str(value) for value in values], pa.large_string())


def beside(table: pa.Table, name: object, usual_name: str, values: pa.Array) -> tuple[pa.Table, str]:
    """Adds a column under a name of its own, which is returned too."""
    if len(values) != table.num_rows:
        raise ValueError(f"X has {table.num_rows} rows, but {usual_name} has {len(values)}")
    taken = {column.strip().casefold() for column in table.column_names}
    free = name.strip() if isinstance(name, str) and name.strip() else usual_name
    while free.casefold() in taken:
        free += "_"
    return table.append_column(free, values), free
