"""CatBoost and XGBoost on one split's folder. Each library is imported only by the process that is timed with it.

trees.py fit catboost|xgboost FOLDER         saves a model, and prints the time of the fit alone
trees.py predict catboost|xgboost FOLDER     writes predictions for test.csv, with SuperTML's column names
trees.py speed xgboost FOLDER                prints the rate of prediction in memory
"""

import json
import os
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


class Peer:
    def __init__(self, folder: Path, threads: int) -> None:
        task = json.loads((folder / "task.json").read_text())
        self.folder, self.threads = folder, threads
        self.target: str = task["target"]
        self.labels: list[str] | None = task["labels"]
        self.categories: dict[str, list[str]] = task["categories"]
        self.weights: list[str] = task["weights"]

    def read(self, name: str) -> tuple[pd.DataFrame, NDArray[Any]]:
        types: dict[str, Any] = dict.fromkeys([*self.categories, self.target], str)
        features = pd.read_csv(self.folder / name, dtype=types, na_values="?").drop(columns=self.weights)
        target = features.pop(self.target)
        truth = target.to_numpy(float) if self.labels is None else pd.Index(self.labels).get_indexer(pd.Index(target))
        return self.prepare(features), truth

    def predictions(self) -> pd.DataFrame:
        predicted = self.predict(self.read("test.csv")[0])
        if self.labels is None:
            return pd.DataFrame({"prediction": predicted})
        frame = pd.DataFrame(predicted, columns=[f"proba_{label}" for label in self.labels])
        frame.insert(0, "prediction", np.array(self.labels)[predicted.argmax(axis=1)])
        return frame

    def prepare(self, features: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def fit(self, features: pd.DataFrame, truth: NDArray[Any]) -> float:
        """Saves a model, and returns the seconds spent on training it."""
        raise NotImplementedError

    def predict(self, features: pd.DataFrame) -> NDArray[Any]:
        raise NotImplementedError


class CatBoost(Peer):
    """All defaults."""

    def model(self) -> Any:
        import catboost

        kind = catboost.CatBoostRegressor if self.labels is None else catboost.CatBoostClassifier
        return kind(cat_features=list(self.categories), thread_count=self.threads, verbose=0, allow_writing_files=False)

    def prepare(self, features: pd.DataFrame) -> pd.DataFrame:
        return features.fillna(dict.fromkeys(self.categories, "?"))

    def fit(self, features: pd.DataFrame, truth: NDArray[Any]) -> float:
        model, start = self.model(), time.perf_counter()
        model.fit(features, truth)
        seconds = time.perf_counter() - start
        model.save_model(str(self.folder / "catboost.cbm"))
        return seconds

    def predict(self, features: pd.DataFrame) -> NDArray[Any]:
        model = self.model().load_model(str(self.folder / "catboost.cbm"))
        return np.asarray(model.predict(features) if self.labels is None else model.predict_proba(features))


class XGBoost(Peer):
    """A low rate, subsampled rows and columns, and as many trees as five-fold cross-validation finds best."""

    def prepare(self, features: pd.DataFrame) -> pd.DataFrame:
        typed = features.astype({name: pd.CategoricalDtype(values) for name, values in self.categories.items()})
        return typed.set_axis([f"f{place}" for place in range(typed.shape[1])], axis=1)  # it rejects [, ] and <

    def fit(self, features: pd.DataFrame, truth: NDArray[Any]) -> float:
        import xgboost
        from sklearn.model_selection import KFold

        settings: dict[str, Any] = {"eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8, "nthread": self.threads}
        if self.labels is not None and len(self.labels) == 2:
            settings.update(objective="binary:logistic")
        elif self.labels is not None:
            settings.update(objective="multi:softprob", num_class=len(self.labels))
        start = time.perf_counter()
        matrix = xgboost.DMatrix(features, truth, enable_categorical=True)
        folds = list(KFold(5, shuffle=True, random_state=0).split(truth))
        history = xgboost.cv(settings, matrix, num_boost_round=2000, folds=folds, early_stopping_rounds=50)
        booster = xgboost.train(settings, matrix, num_boost_round=len(history))
        seconds = time.perf_counter() - start
        booster.save_model(self.folder / "xgboost.ubj")
        return seconds

    def booster(self) -> Any:
        import xgboost

        return xgboost.Booster({"nthread": self.threads}, model_file=self.folder / "xgboost.ubj")

    def predict(self, features: pd.DataFrame) -> NDArray[Any]:
        predicted = np.asarray(self.booster().inplace_predict(features))
        is_binary = self.labels is not None and predicted.ndim == 1
        return np.column_stack([1 - predicted, predicted]) if is_binary else predicted

    def speed(self) -> dict[str, float]:
        """A batch comes as a typed table. One row comes already encoded, which is by far XGBoost's quickest way."""
        booster, features = self.booster(), self.read("test.csv")[0]
        codes = {name: column.cat.codes for name, column in features.select_dtypes("category").items()}
        row = np.array([[codes.get(name, column).iloc[0] for name, column in features.items()]], np.float32)
        batch = min(timeit.repeat(lambda: booster.inplace_predict(features), number=1, repeat=10))
        single = min(timeit.repeat(lambda: booster.inplace_predict(row), number=200, repeat=5)) / 200
        first = features[:1]
        framed = min(timeit.repeat(lambda: booster.inplace_predict(first), number=50, repeat=5)) / 50
        return {
            "frame_row_microseconds": framed * 1e6,
            "rows_per_second": len(features) / batch,
            "one_row_microseconds": single * 1e6,
            "trees": booster.num_boosted_rounds(),
        }


PEERS: dict[str, type[Peer]] = {"catboost": CatBoost, "xgboost": XGBoost}

if __name__ == "__main__":
    action, name, folder = sys.argv[1:]
    peer = PEERS[name](Path(folder), int(os.environ["OMP_NUM_THREADS"]))
    if action == "fit":
        print(json.dumps({"fit_seconds": peer.fit(*peer.read("train.csv"))}))
    elif action == "predict":
        peer.predictions().to_csv(peer.folder / f"{name}.csv", index=False)
    elif action == "speed" and isinstance(peer, XGBoost):
        print(json.dumps(peer.speed()))
    else:
        sys.exit(__doc__)
