"""Quantises an `ef` or `vf` classifier to int8, and compares it with the original.

    python quantise.py MODEL.stml TRAIN.csv TEST.csv

Writes MODEL.onnx and MODEL.int8.onnx. The training rows set the ranges; the test rows are only scored.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
from numpy.typing import NDArray
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

import supertml

CALIBRATION_ROWS, BATCH = 256, 32


def batches(pictures: NDArray[np.uint8]) -> list[dict[str, NDArray[np.uint8]]]:
    return [{"picture": pictures[start : start + BATCH]} for start in range(0, len(pictures), BATCH)]


class Calibration(CalibrationDataReader):
    def __init__(self, pictures: NDArray[np.uint8]) -> None:
        self.batches = iter(batches(pictures))

    def get_next(self) -> dict[str, NDArray[np.uint8]] | None:
        return next(self.batches, None)


def main(model_file: Path, train_file: Path, test_file: Path) -> None:
    model, train, test = supertml.load(model_file), pd.read_csv(train_file), pd.read_csv(test_file, dtype=str)
    full, small = model_file.with_suffix(".onnx"), model_file.with_suffix(".int8.onnx")
    model.export(full)
    calibration = Calibration(model.pictures(train.sample(min(len(train), CALIBRATION_ROWS), random_state=0)))
    # The readout stays in floats. Seven bits of weight keep the sums from overflowing on processors without VNNI.
    layers = ["Conv", "Add", "Relu", "MaxPool"]
    quantize_static(
        full,
        small,
        calibration,
        per_channel=True,
        reduce_range=True,
        activation_type=QuantType.QUInt8,
        op_types_to_quantize=layers,
    )

    feeds = batches(model.pictures(test))
    print(f"{'':8}{'MB':>8}{'rows/s':>10}{'accuracy':>10}")
    for name, file in (("float32", full), ("int8", small)):
        session = onnxruntime.InferenceSession(file)
        about = json.loads(session.get_modelmeta().custom_metadata_map["supertml"])
        session.run(None, feeds[0])
        start = time.perf_counter()
        places = np.concatenate([session.run(["class"], feed)[0] for feed in feeds])
        rate = len(test) / (time.perf_counter() - start)
        truth = test[about["target"]]
        accuracy = (truth == np.take(about["classes"], places))[truth.notna()].mean()
        print(f"{name:8}{file.stat().st_size / 1e6:8.2f}{rate:10.0f}{accuracy:10.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
