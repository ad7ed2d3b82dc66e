"""The paper's four sets, fetched from their publishers if need be, and split."""

import shutil
import sys
import urllib.request
from pathlib import Path

import pandas as pd

import suite
from suite import Source, Split

UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
CERN = "https://opendata.cern.ch/record/328/files"
HIGGS, HIGGS_HEAD, HIGGS_HEAD_ROWS = "atlas-higgs-challenge-2014-v2.csv.gz", "higgs_head.csv", 22_889
TEST_SHARE, SEEDS = 0.2, 5


def fetch(data: Path, folder: str, name: str) -> Path:
    if not (data / name).exists():
        data.mkdir(parents=True, exist_ok=True)
        partial = data / f"{name}.partial"
        try:
            with urllib.request.urlopen(f"{folder}/{name}", timeout=60) as source, partial.open("wb") as file:
                shutil.copyfileobj(source, file)
        except OSError as error:
            sys.exit(f"cannot fetch {folder}/{name} ({error}); put that file in {data}")
        partial.rename(data / name)
    return data / name


def higgs(data: Path, work: Path, whole: bool) -> Source:
    if not whole and (data / HIGGS_HEAD).exists():
        return Source("higgs", [data / HIGGS_HEAD], "Label", False, ["EventId"], ("Weight",))
    # CERN's file has all events. Its last columns say where the challenge put each, and what it weighed there.
    events = pd.read_csv(fetch(data, CERN, HIGGS), dtype=str)
    events["Weight"], place = events.pop("KaggleWeight"), events.pop("KaggleSet")
    train, test = events[place == "t"], events[place.isin(["b", "v"])].copy()
    # The public and the private set are each weighted to the whole, so pooling them needs weights per event.
    test["Weight"] = test["Weight"].astype(float) * place.map(place.value_counts())
    parts = [train, test] if whole else [train.head(HIGGS_HEAD_ROWS)]
    files = [work / f"higgs.{number}.csv" for number in range(len(parts))]
    for part, file in zip(parts, files, strict=True):
        part.to_csv(file, index=False)
    return Source("all-higgs" if whole else "higgs", files, "Label", False, ["EventId"], ("Weight",))


def splits(table: str, data: Path, work: Path, all_higgs: bool) -> list[Split]:
    work.mkdir(parents=True, exist_ok=True)
    if table == "higgs":
        return higgs(data, work, all_higgs).write_splits(work)
    if table == "adult":
        for name in ("adult.data", "adult.test"):
            fetch(data, f"{UCI}/adult", name)
        return suite.adult(data, work).write_splits(work)
    rows = pd.read_csv(fetch(data, f"{UCI}/{table}", f"{table}.data"), header=None, dtype=str).add_prefix("column")
    rows.to_csv(file := work / f"{table}.csv", index=False)
    target = "column4" if table == "iris" else "column0"
    return Source(table, [file], target, False, []).write_splits(work, TEST_SHARE, SEEDS)
