"""Prints the time of each Python call: calls.py DATA METHOD SIDE EXPLAINED_ROWS RENDERED_ROWS"""

import json
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from supertml import SuperTMLClassifier

if __name__ == "__main__":
    data, method, side, explained, rendered = sys.argv[1:]
    X, model = pd.read_csv(data), SuperTMLClassifier()
    y = X.pop("target")
    if method != "cells":
        model.set_params(method=method, backbone="resnet_micro", size=int(side), epochs=1)
    calls: dict[str, Callable[[], object]] = {
        "fit": lambda: model.fit(X, y),
        "predict": lambda: model.predict_proba(X),
        "explain": lambda: model.explain(X[: int(explained)]),
        "report": lambda: model.report(X, y, Path(data).with_name("python.html"), train=(X, y)),
        "render": lambda: model.pictures(X[: int(rendered)]),
        "export": lambda: model.export(Path(data).with_name("python.onnx")),
    }
    print(json.dumps({name: timeit.timeit(call, number=1) for name, call in calls.items()}))
