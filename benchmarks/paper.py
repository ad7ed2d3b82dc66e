"""Runs the paper's experiments. Each finished fit is kept in the work folder, and a stopped one resumes."""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import page
import paper_data
from processes import HERE, THREADS, Finished, supertml, worker
from suite import Split

FINE_TUNES = {"ef": ["--method", "ef"], "vf": ["--method", "vf"], "ef --gauges": ["--method", "ef", "--gauges"]}
LEARNERS = [*FINE_TUNES, "cells", "XGBoost"]
SETS = ("iris", "wine", "adult", "higgs")
# The paper's Tables 2 and 3.
PUBLISHED = {
    "The paper: SuperTML": ["93.33", "97.30", "87.64", "3.979 (ef), 3.838 (vf)"],
    "The paper: XGBoost": ["93.33", "96.88", "87.32", "3.761"],
}
SIGNAL, BACKGROUND, REGULARISATION = 691.988608, 410_999.847322, 10
RESAMPLES = 1000


@dataclass(frozen=True)
class Trial:
    table: str
    split: Split
    learner: str
    flags: list[str]

    @property
    def stem(self) -> Path:
        """Other flags give another name, so no result is taken for that of other settings."""
        return self.split.folder / "_".join([self.learner.split()[0], *self.flags]).replace("/", "_").replace(".", "_")

    def run(self, threads: int) -> None:
        if self.stem.with_suffix(".json").exists():
            return
        predictions = self.stem.with_suffix(".csv")
        resumed = self.stem.with_suffix(".stml.checkpoint").exists()
        fit = self.xgboost(predictions, threads) if self.learner == "XGBoost" else self.ours(predictions, threads)
        self.stem.with_suffix(".json").write_text(
            json.dumps({"processor_seconds": math.nan if resumed else fit.processor_seconds})
        )
        page.progress(self.split.folder.name, self.learner, f"{fit.processor_seconds:.0f} s")

    def ours(self, predictions: Path, threads: int) -> Finished:
        folder, model = self.split.folder, self.stem.with_suffix(".stml")
        task = ["--target", self.split.target, "--task", "classification"]
        if self.table == "higgs":
            task += ["--metric", "ams", "--eval-weight", "Weight", "--positive", "s"]
        resume = ["--resume"] * (self.learner in FINE_TUNES)
        fit = supertml("fit", folder / "train.csv", *task, *self.flags, *resume, "-o", model, threads=threads)
        device = self.flags[-2:] if "--device" in self.flags else []
        supertml("predict", model, folder / "test.csv", *device, "-o", predictions, threads=threads)
        model.unlink()
        return fit

    def xgboost(self, predictions: Path, threads: int) -> Finished:
        fit = worker("trees", "fit", "xgboost", self.split.folder, threads=threads)
        worker("trees", "predict", "xgboost", self.split.folder, threads=threads)
        predicted = pd.read_csv(self.split.folder / "xgboost.csv")
        if self.table == "higgs":
            # XGBoost's own Higgs example selects the likeliest 15% of the events.
            predicted["prediction"] = np.where(predicted["proba_s"].rank(pct=True) > 0.85, "s", "b")
        predicted.to_csv(predictions, index=False)
        return fit

    def predicted(self) -> NDArray[Any]:
        """Places in the split's labels."""
        labels = pd.read_csv(self.stem.with_suffix(".csv"), dtype=str)["prediction"]
        return pd.Index(self.split.labels or []).get_indexer(pd.Index(labels))

    def seconds(self) -> float:
        """NaN for a fit that was resumed, whose earlier time is lost."""
        return float(json.loads(self.stem.with_suffix(".json").read_text())["processor_seconds"])


def ams(signal: NDArray[Any], selected: NDArray[Any], weights: NDArray[Any]) -> float:
    s = SIGNAL * weights[signal & selected].sum() / weights[signal].sum()
    b = BACKGROUND * weights[~signal & selected].sum() / weights[~signal].sum() + REGULARISATION
    return float(np.sqrt(2 * ((s + b) * np.log1p(s / b) - s)))


def score(trials: Sequence[Trial]) -> str:
    """The mean and deviation over several splits, or else one split's score with its 95% bootstrap interval."""
    if len(trials) > 1:
        shares = [100 * float(np.mean(trial.predicted() == trial.split.truth)) for trial in trials]
        return f"{statistics.mean(shares):.2f} ± {statistics.stdev(shares):.1f}"
    split, predicted = trials[0].split, trials[0].predicted()
    rng, rows = np.random.default_rng(0), len(predicted)
    samples = (np.arange(rows) if sample == 0 else rng.integers(rows, size=rows) for sample in range(1 + RESAMPLES))
    if trials[0].table == "higgs":
        weights = pd.read_csv(split.folder / "test.csv")["Weight"].to_numpy()
        scores = [ams(split.truth[at] == 1, predicted[at] == 1, weights[at]) for at in samples]
    else:
        scores = [100 * float(np.mean(split.truth[at] == predicted[at])) for at in samples]
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return f"{scores[0]:.2f} ({low:.2f} to {high:.2f})"


def per_set(text: str) -> dict[str, str]:
    """`112` for every set, or `adult=80,higgs=112` for some."""
    given = dict(part.split("=", 1) for part in text.split(",")) if "=" in text else dict.fromkeys(SETS, text)
    if not set(given) <= set(SETS):
        raise ValueError(text)
    return given


def flags(options: argparse.Namespace, table: str, learner: str) -> list[str]:
    if learner not in FINE_TUNES:
        return []
    given = {
        "backbone": options.backbone,
        "weights": options.weights,
        "size": options.size.get(table),
        "epochs": options.epochs.get(table),
        # A tenth of so few rows could choose nothing, and the paper trains on them all.
        "validation": "0" if table in ("iris", "wine") else None,
        "device": options.device,
    }
    return FINE_TUNES[learner] + [word for name, value in given.items() if value for word in (f"--{name}", value)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the paper's files; absent ones are fetched into it")
    parser.add_argument("--work", type=Path, default=HERE.parent / "target" / "paper")
    parser.add_argument("--backbone", default="resnet18")
    parser.add_argument("--weights", help="the backbone's weights, if they are not on the hub")
    parser.add_argument("--size", type=per_set, default={}, help=per_set.__doc__)
    parser.add_argument("--epochs", type=per_set, default={}, help="in the same form")
    parser.add_argument("--device", choices=["gpu"])
    parser.add_argument("--all-higgs", action="store_true", help="250,000 training and 550,000 test events")
    parser.add_argument("--jobs", type=int, default=1, help="fits to run at once, sharing the threads")
    parser.add_argument("--threads", type=int, default=THREADS)
    page.add_selection(parser, SETS)
    options = parser.parse_args()

    tables, trials = options.only or SETS, []
    for table in tables:
        splits = paper_data.splits(table, options.data, options.work, options.all_higgs)
        trials += [Trial(table, split, name, flags(options, table, name)) for split in splits for name in LEARNERS]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda trial: trial.run(max(1, options.threads // options.jobs)), trials))

    found = {name: [[t for t in trials if (t.learner, t.table) == (name, it)] for it in tables] for name in LEARNERS}
    titles = [table.capitalize() for table in tables]
    scores = [[name, *(row[SETS.index(table)] for table in tables)] for name, row in PUBLISHED.items()]
    scores += [[name, *map(score, row)] for name, row in found.items()]
    seconds = {name: [statistics.fmean(map(Trial.seconds, cell)) for cell in row] for name, row in found.items()}
    times = [[name, *(page.figure(value, 2) for value in row)] for name, row in seconds.items()]
    command = " ".join(
        word for word in sys.argv[1:] if not word.startswith("/") and word not in ("--work", "--publish")
    )
    parts = [
        page.table(["Accuracy in %, or AMS", *titles], scores),
        page.table(["Processor seconds for one fit", *titles], times),
        f"From `paper.py DATA_DIR {command}`.",
    ]
    page.report("paper", parts, page.versions("xgboost"), options.publish, options.threads, page.DOCS / "paper.md")


if __name__ == "__main__":
    main()
