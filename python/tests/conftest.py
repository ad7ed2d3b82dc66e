import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
MICRO = {"backbone": "resnet_micro", "size": 48, "epochs": 2}
METHODS = [{"method": "cells"}, {"method": "ef", **MICRO}, {"method": "vf", "gauges": True, **MICRO}]


def every_method(test):
    return pytest.mark.parametrize("method", METHODS, ids=lambda method: method["method"])(test)


def shop(rows, seed=0):
    """A column of each kind, and a number that follows from several."""
    rng = np.random.default_rng(seed)
    words = np.array(["the", "box", "came", "late", "and", "wet"])
    frame = pd.DataFrame(
        {
            "price": rng.normal(20, 5, rows).round(2),
            "items": rng.integers(1, 6, rows),
            "colour": rng.choice(["red", "green", "Dark blue"], rows),
            "member": rng.choice(["yes", "no"], rows),
            "sold": pd.Timestamp("2019-01-01") + pd.to_timedelta(rng.integers(0, 50_000, rows), "h"),
            "note": [" ".join(rng.choice(words, rng.integers(4, 9))) for _ in range(rows)],
        }
    )
    amount = frame["price"] * frame["items"] + 20 * (frame["colour"] == "red") + 3 * frame["sold"].dt.month
    amount += 15 * frame["note"].str.contains("late") + rng.normal(0, 3, rows)
    for name in ("price", "colour", "sold", "note"):
        frame.loc[rng.random(rows) < 0.05, name] = None
    return frame, amount.rename("amount")


def grades(amount, count):
    return pd.qcut(amount, count, labels=["low", "mid", "top"][-count:]).astype(str).rename("grade")


def command(*arguments, folder):
    words = [sys.executable, "-m", "supertml", *map(str, arguments)]
    finished = subprocess.run(words, cwd=folder, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout
