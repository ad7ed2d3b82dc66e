"""Prediction, drawing and fitting on a Ray cluster. It needs the `ray` extra."""

import copy
from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeVar

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, Dataset

from . import _native
from ._estimators import Estimator, SuperTMLClassifier, SuperTMLRegressor, load
from ._images import SuperTMLImages
from ._watcher import Watcher

Model = SuperTMLClassifier | SuperTMLRegressor | str | PathLike[str]
AnyEstimator = TypeVar("AnyEstimator", bound=Estimator)


def predict(
    model: Model, dataset: Dataset, *, keep: Sequence[str] = (), workers: int | None = None, threads: int = 1
) -> Dataset:
    """The `keep` columns, `prediction`, and `proba_<label>` for each class. Rows may come in any order."""
    return _map(_Predictor, model, dataset, keep, workers, threads, batch_size=4096)


def render(
    model: Model | SuperTMLImages,
    dataset: Dataset,
    *,
    keep: Sequence[str] = (),
    workers: int | None = None,
    threads: int = 1,
) -> Dataset:
    """The `keep` columns, and `picture`: bytes of height by width by channels."""
    return _map(_Painter, model, dataset, keep, workers, threads, batch_size=256)


def fit(
    estimator: AnyEstimator, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, threads: int = 1
) -> AnyEstimator:
    """`estimator.fit`, with each member as a Ray task. If X is a Dataset, the others are names of its columns."""
    if isinstance(X, Dataset):
        table = pa.concat_tables(X.iter_batches(batch_size=None, batch_format="pyarrow"), promote_options="permissive")
        roles = [y, sample_weight, groups]
        if absent := [name for name in roles if name is not None and name not in table.column_names]:
            raise ValueError(f"the dataset has no column {absent[0]!r}")
        X = table.drop_columns([name for name in roles if name is not None])
        y, sample_weight, groups = (name and table[name].to_pandas().rename(name) for name in roles)

    def train_members(table: pa.Table, parameters: dict[str, Any]) -> Sequence[bytes]:
        members, passes = _native.plan(_native.Table(table, parameters), parameters, estimator._watcher())
        task = ray.remote(num_cpus=threads, num_gpus=int(estimator.device == "gpu"))(_train_member)
        shared = ray.put(table)
        parts: list[Any] = []
        for _ in range(passes):
            parts = [task.remote(shared, parameters, threads, member, *parts) for member in range(members)]
        return list(ray.get(parts))

    return estimator._fit(X, y, sample_weight, groups, train_members)


class _Quiet(Watcher):
    def notice(self, message: str) -> None:
        """The driver reads the same table and says the same, but only a worker learns how long it will take."""
        if message.startswith("This fine-tune will take"):
            super().notice(message)


def _train_member(table: pa.Table, parameters: dict[str, Any], threads: int, member: int, *earlier: bytes) -> bytes:
    return _native.train_member(_native.Table(table, parameters), parameters, member, earlier, _Quiet(threads))


class _Worker:
    """An actor, which takes the model from Ray's object store once."""

    def __init__(self, model: Any, keep: Sequence[str]) -> None:
        self.model, self.keep = ray.get(model), keep

    def __call__(self, batch: pa.Table) -> Any:
        results = self.results(batch)
        if clash := set(self.keep) & set(results):
            raise ValueError(f"the kept column {clash.pop()!r} has the name of a result; rename it first")
        if absent := set(self.keep) - set(batch.column_names):
            raise ValueError(f"the dataset has no column {absent.pop()!r} to keep")
        table = batch.select(self.keep)
        return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | results)

    def results(self, batch: pa.Table) -> dict[str, Any]:
        raise NotImplementedError


class _Predictor(_Worker):
    def results(self, batch: pa.Table) -> dict[str, Any]:
        scores, places = self.model._scores(batch)
        if isinstance(self.model, SuperTMLRegressor):
            return {"prediction": scores[:, 0]}
        shares = {f"proba_{label}": scores[:, place] for place, label in enumerate(self.model._labels)}
        return {"prediction": self.model._labels_of(places)} | shares


class _Painter(_Worker):
    def results(self, batch: pa.Table) -> dict[str, Any]:
        pictures = self.model.transform(batch) if isinstance(self.model, SuperTMLImages) else self.model.pictures(batch)
        return {"picture": pa.FixedShapeTensorArray.from_numpy_ndarray(pictures)}


def _map(
    worker: type[_Worker],
    model: Any,
    dataset: Dataset,
    keep: Sequence[str],
    workers: int | None,
    threads: int,
    batch_size: int,
) -> Dataset:
    model = load(model) if isinstance(model, str | PathLike) else copy.copy(model)
    model._check_fitted()
    return dataset.map_batches(
        worker,
        fn_constructor_args=(
            ray.put(model.set_params(n_jobs=threads, verbose=0)),
            [keep] if isinstance(keep, str) else list(keep),
        ),
        compute=ActorPoolStrategy(size=workers) if workers else ActorPoolStrategy(min_size=1),
        num_cpus=threads,
        batch_size=batch_size,
        batch_format="pyarrow",
    )
