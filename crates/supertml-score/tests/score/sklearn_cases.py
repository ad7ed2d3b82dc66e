"""Writes sklearn_cases.json: made-up predictions, and what scikit-learn makes of them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

ROWS = 40
Case = dict[str, Any]
Floats = NDArray[np.float64]
rng = np.random.default_rng(0)


def classification(
    weights: Floats | None, classes: int, labels: list[int], positive: int | None, threshold: float | None
) -> Case:
    """Probabilities are sixteenths, so that many tie and some are 0 or 1. A label of `classes` is an unknown one."""
    truth = rng.choice(labels, ROWS)
    leanings = 0.6 + 0.9 * (truth[:, None] == np.arange(classes))
    scores = np.array([rng.multinomial(16, rng.dirichlet(leaning)) for leaning in leanings]) / 16
    chosen = scores.argmax(axis=1)
    if positive is not None and threshold is not None:
        chosen = np.where(scores[:, positive] >= threshold, positive, 1 - positive)

    weighted = {"sample_weight": weights}
    averaged = {"average": "macro", "zero_division": 0, "labels": None if positive is None else [positive], **weighted}
    ranked = [label for label in labels if label < classes] if positive is None else [positive]
    with_unknown = list(range(classes + 1))
    expected = {
        "accuracy": metrics.accuracy_score(truth, chosen, **weighted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, chosen, **weighted),
        "log_loss": metrics.log_loss(truth, np.pad(scores, ((0, 0), (0, 1))), labels=with_unknown, **weighted),
        "auc": np.mean([metrics.roc_auc_score(truth == c, scores[:, c], **weighted) for c in ranked]),
        "average_precision": np.mean(
            [metrics.average_precision_score(truth == c, scores[:, c], **weighted) for c in ranked]
        ),
        "precision": metrics.precision_score(truth, chosen, **averaged),
        "recall": metrics.recall_score(truth, chosen, **averaged),
        "f1": metrics.f1_score(truth, chosen, **averaged),
    }
    confusion = metrics.confusion_matrix(truth, chosen, labels=with_unknown, **weighted)
    return {
        "classes": classes,
        "decision": {"positive": positive, "threshold": threshold},
        "truth": truth.tolist(),
        "scores": scores.ravel().tolist(),
        "metrics": list(expected.items()),
        "confusion": confusion[: classes + (classes in labels), :classes].tolist(),
    }


def regression(weights: Floats | None, centre: float) -> Case:
    truth = (centre + rng.normal(size=ROWS)).round(2)
    scores = (truth + rng.normal(scale=0.5, size=ROWS)).round(2)
    measures = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    expected = [(name, measure(truth, scores, sample_weight=weights)) for name, measure in measures.items()]
    return {"truth": truth.tolist(), "scores": scores.tolist(), "metrics": expected}


def cases(weights: Floats | None) -> list[Case]:
    made = [
        classification(weights, 2, [0, 1], positive=1, threshold=None),
        classification(weights, 2, [0, 1], positive=0, threshold=0.25),
        classification(weights, 2, [0, 1, 2], positive=1, threshold=None),
        classification(weights, 3, [0, 1, 2], positive=None, threshold=None),
        classification(weights, 4, [0, 1, 3, 4], positive=None, threshold=None),
        regression(weights, centre=0),
        regression(weights, centre=1e6),
    ]
    return [case | {"weights": None if weights is None else weights.tolist()} for case in made]


if __name__ == "__main__":
    lines = [json.dumps(case, separators=(",", ":")) for case in cases(None) + cases(rng.integers(0, 9, ROWS) / 4)]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
