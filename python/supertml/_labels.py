"""Class labels: strings in the core and in a model's file, and of their own type in Python."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets

from . import _native
from ._tables import column


def as_text(labels: NDArray[Any]) -> tuple[pa.DictionaryArray, dict[str, Any]]:
    """The labels as strings, and their type."""
    if labels.dtype.kind == "S":
        labels = labels.astype(str)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y holds infinity, which is no class")
    encoded = pa.chunked_array(column(labels)).combine_chunks().dictionary_encode()
    distinct = np.asarray(encoded.dictionary.to_pylist())
    if distinct.dtype.kind == "f":
        check_classification_targets(distinct.repeat(3))  # repeated, as it warns of labels that are all different
    own = distinct.dtype if labels.dtype == object else labels.dtype
    kind = own.name if own.kind in "biufM" else "str"
    objects = labels.dtype == object and (kind == "str" or encoded.null_count == 0)
    names = pa.array([str(label) for label in distinct], pa.large_string())
    return pa.DictionaryArray.from_arrays(encoded.indices, names), {"kind": kind, "objects": objects}


def encode(labels: NDArray[Any], missing: Any) -> tuple[pa.Array, str]:
    """The labels as the core is to read them, and what `decode` needs to restore them."""
    texts, about = as_text(labels)
    names = texts.dictionary.to_pylist()
    safe = [name.strip() for name in names]
    if len(names) > 1 and not stay_apart(safe, missing):
        places = {name: place for place, name in enumerate(sorted(names))}
        safe = [f"{name} [{places[name]}]".strip() for name in names]
    about["originals"] = {short: name for short, name in zip(safe, names, strict=True) if short != name}
    return pa.array(safe, pa.large_string()).take(texts.indices), json.dumps(about)


def stay_apart(names: list[str], missing: Any) -> bool:
    """In a file, `Cat` is `cat` and `NA` is no label at all. In Python each is a class."""
    parameters = {"target": "y", "task": "classification", "missing": missing}
    table = pa.table({"x": np.arange(2 * len(names)) + 0.5, "y": 2 * names})
    try:
        return sorted(_native.classes(_native.Table(table, parameters), parameters) or []) == sorted(names)
    except ValueError:
        return False


def encode_later(labels: NDArray[Any], label_type: str | None) -> pa.Array:
    """Labels that are to be matched to a model's."""
    texts, originals = as_text(labels)[0], json.loads(label_type or "{}").get("originals", {})
    safe = {name: short for short, name in originals.items()}
    names = [safe.get(name, name) for name in texts.dictionary.to_pylist()]
    return pa.array(names, pa.large_string()).take(texts.indices)


def decode(names: Sequence[str], label_type: str | None) -> NDArray[Any]:
    """A model that was fitted to a file has no type, and gets the one that pandas would read."""
    about: dict[str, Any] = json.loads(label_type) if label_type else {"kind": guess(names), "originals": {}}
    names, kind = [about["originals"].get(name, name) for name in names], about["kind"]
    labels = np.array([name.lower() == "true" for name in names]) if kind == "bool" else np.array(names).astype(kind)
    return labels.astype(object) if about.get("objects", kind == "str") else labels


def guess(names: Sequence[str]) -> str:
    if {name.lower() for name in names} == {"true", "false"}:
        return "bool"
    for kind in ("int64", "float64"):
        try:
            if np.array(names).astype(kind).astype(str).tolist() == list(names):
                return kind
        except (ValueError, OverflowError):
            pass
    return "str"
