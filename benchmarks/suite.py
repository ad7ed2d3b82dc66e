"""The benchmark tables, written out as the same training and test files for every learner."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

from processes import supertml

TEST_SHARE = 0.3
SMALL_TABLE_ROWS, SMALL_TABLE_SPLITS = 2000, 3
ADULT_HEADER = (
    "age,workclass,fnlwgt,education,education-num,marital-status,occupation,relationship,race,sex,"
    "capital-gain,capital-loss,hours-per-week,native-country,income"
)


@dataclass(frozen=True)
class Split:
    """A folder with train.csv, test.csv, and task.json, which tells the peers what SuperTML infers for itself."""

    folder: Path
    target: str
    labels: list[str] | None  # None for regression
    truth: NDArray[Any]  # of the test rows: values, or places in `labels`


@dataclass(frozen=True)
class Result:
    """One learner on all splits of one table."""

    loss: float
    accuracy: float | None
    seconds: float

    @classmethod
    def of(cls, splits: Sequence[Split], predictions: Sequence[pd.DataFrame], seconds: float) -> "Result":
        truth, predicted = np.concatenate([split.truth for split in splits]), pd.concat(predictions)
        labels = splits[0].labels
        if labels is None:
            return cls(root_mean_squared_error(truth, predicted["prediction"]), None, seconds)
        shares = predicted[[f"proba_{label}" for label in labels]].to_numpy(float)
        shares = shares / shares.sum(axis=1, keepdims=True)  # undoes the rounding of printed probabilities
        loss = log_loss(truth, shares, labels=range(len(labels)))
        return cls(loss, accuracy_score(truth, shares.argmax(axis=1)), seconds)


@dataclass(frozen=True)
class Source:
    name: str
    files: list[Path]  # one to split at random, or a training file and a test file
    target: str
    regression: bool
    drop: list[str]
    weights: tuple[str, ...] = ()  # stay in the files, but are no features

    def read(self, **options: Any) -> list[pd.DataFrame]:
        with self.files[0].open(encoding="utf-8-sig") as file:
            separator = max(",;\t", key=file.readline().count)
        return [pd.read_csv(file, sep=separator, **options).drop(columns=self.drop) for file in self.files]

    def write_splits(
        self, folder: Path, test_share: float = TEST_SHARE, repeats: int = SMALL_TABLE_SPLITS
    ) -> list[Split]:
        parts = self.read(na_values="?", low_memory=False)
        typed, text = pd.concat(parts), pd.concat(self.read(dtype=str, keep_default_na=False))
        truth, labels = typed.pop(self.target).to_numpy(), None
        if not self.regression:
            _, first_rows, truth = np.unique(truth, return_index=True, return_inverse=True)
            labels = text[self.target].iloc[first_rows].tolist()
        categories = {name: sorted(typed[name].dropna().unique()) for name in typed if typed[name].dtype == "str"}
        task = json.dumps({"target": self.target, "labels": labels, "categories": categories, "weights": self.weights})

        rows = np.arange(len(truth))
        if len(parts) == 2:
            divisions = [np.split(rows, [len(parts[0])])]
        else:
            seeds = range(repeats if len(rows) < SMALL_TABLE_ROWS else 1)
            strata = None if self.regression else truth
            divisions = [train_test_split(rows, test_size=test_share, random_state=s, stratify=strata) for s in seeds]

        splits = []
        for number, (train, test) in enumerate(divisions):
            split = Split(folder / f"{self.name}-{number}", self.target, labels, truth[test])
            split.folder.mkdir(exist_ok=True)
            text.iloc[train].to_csv(split.folder / "train.csv", index=False)
            text.iloc[test].to_csv(split.folder / "test.csv", index=False)
            (split.folder / "task.json").write_text(task)
            splits.append(split)
        return splits


def adult(paper: Path, folder: Path) -> Source:
    """UCI's two files, with a header, and without their padding, comment line and full stops."""
    files = [folder / "adult.data", folder / "adult.test"]
    for file in files:
        lines = (paper / file.name).read_text().splitlines()
        file.write_text("\n".join([ADULT_HEADER, *(s.replace(", ", ",").rstrip(".") for s in lines if "," in s)]))
    return Source("adult", files, "income", regression=False, drop=[])


def sources(data: Path, folder: Path) -> Iterator[Source]:
    for listing in (data / "tasks.csv", data / "suite" / "tasks.csv"):
        if listing.exists():
            for task in pd.read_csv(listing, dtype=str, keep_default_na=False).to_dict("records"):
                file = listing.parent / task["file"]
                yield Source(file.stem, [file], task["target"], task["task"] == "regression", task["drop"].split())
    if (data / "paper").exists():
        yield adult(data / "paper", folder)
        yield Source(
            "higgs", [data / "paper" / "higgs_head.csv"], "Label", regression=False, drop=["EventId", "Weight"]
        )


def tables(data: Path, only: Sequence[str]) -> Iterator[tuple[str, list[Split]]]:
    """Each table's name and splits. The files last until the iteration ends."""
    with TemporaryDirectory() as folder:
        found = {source.name: source for source in sources(data, Path(folder))}
        if not found:
            sys.exit(f"{data} holds no tasks.csv, suite/tasks.csv or paper/")
        if unknown := set(only) - set(found):
            sys.exit(f"{data} has no table {', '.join(sorted(unknown))}; it has {', '.join(sorted(found))}")
        for name in sorted(only or found):
            yield name, found[name].write_splits(Path(folder))


def fit_ours(split: Split, flags: Sequence[str] = ()) -> float:
    """Writes model.stml in the split's folder, and returns the seconds taken."""
    task = "regression" if split.labels is None else "classification"
    data, model = split.folder / "train.csv", split.folder / "model.stml"
    return supertml("fit", data, "--target", split.target, "--task", task, "-o", model, *flags).seconds


def ours(splits: Sequence[Split], flags: Sequence[str]) -> Result:
    seconds, predictions = 0.0, []
    for split in splits:
        seconds += fit_ours(split, flags)
        supertml("predict", split.folder / "model.stml", split.folder / "test.csv", "-o", split.folder / "ours.csv")
        predictions.append(pd.read_csv(split.folder / "ours.csv"))
    return Result.of(splits, predictions, seconds)
