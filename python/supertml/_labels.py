"""Class labels: strings in the core and in a model's file, and of their own type in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from ._tables import column

OBJECTS = "object:"


def encode(labels: NDArray[Any]) -> tuple[pa.Array, str]:
    """The labels as strings, and a name for their type."""
    if labels.dtype.kind == "S":
        labels = labels.astype(str)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y holds infinity, which is no class")
    encoded = pa.chunked_array(column(labels)).combine_chunks().dictionary_encode()
    distinct = np.asarray(encoded.dictionary.to_pylist())
    if distinct.dtype.kind == "f":
        check_classification_targets(distinct.repeat(3))  # repeated, as it warns of labels that are all different
    names = pa.array([str(label) for label in distinct], pa.large_string())
    own = distinct.dtype if labels.dtype == object else labels.dtype
    kind = own.name if own.kind in "biuf" else "str"
    return names.take(encoded.indices), OBJECTS * (labels.dtype == object) + kind


def decode(names: Sequence[str], label_type: str | None) -> NDArray[Any]:
    """A model that was fitted to a file has no type, and gets the one that pandas would read."""
    label_type = label_type or guess(names)
    kind = label_type.removeprefix(OBJECTS)
    labels = np.array([name.lower() == "true" for name in names]) if kind == "bool" else np.array(names).astype(kind)
    return labels.astype(object) if kind != label_type else labels


def guess(names: Sequence[str]) -> str:
    if {name.lower() for name in names} == {"true", "false"}:
        return "bool"
    for kind in ("int64", "float64"):
        try:
            if np.array(names).astype(kind).astype(str).tolist() == list(names):
                return kind
        except (ValueError, OverflowError):
            pass
    return OBJECTS + "str"
