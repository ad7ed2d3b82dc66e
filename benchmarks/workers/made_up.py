"""Writes a seeded, made-up CSV file whose last column, `target`, is 0 or 1.

made_up.py FILE ROWS NUMBER_COLUMNS TEXT_COLUMNS SEED
"""

import sys
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

BATCH_ROWS = 100_000
DIGITS = 6
VOCABULARY_SIZES = (2, 7, 40, 300, 5000)


def batch(rows: int, number_columns: int, text_columns: int, rng: np.random.Generator) -> Any:
    """The target depends on the first six numbers, through products and a step, and on noise."""
    x = rng.normal(size=(number_columns, rows))
    signal = x[0] * x[1] + np.sin(2 * x[2]) + (x[3] > 0.5) * x[4] + 0.5 * x[5]
    x *= 10.0 ** (np.arange(number_columns) % 4)[:, None]
    scale = 10.0 ** (DIGITS - 1 - np.floor(np.log10(np.abs(x))))
    columns = {f"number{place}": pa.array(values) for place, values in enumerate(np.round(x * scale) / scale)}
    for place in range(text_columns):
        words = pa.array([f"Kind {number}" for number in range(VOCABULARY_SIZES[place % len(VOCABULARY_SIZES)])])
        picks = pa.array(rng.integers(len(words), size=rows), mask=rng.random(rows) < 0.02)
        columns[f"text{place}"] = words.take(picks)
    return pa.table(columns | {"target": (signal + rng.normal(scale=0.5, size=rows) > 0).astype(np.int8)})


if __name__ == "__main__":
    rows, number_columns, text_columns, seed = map(int, sys.argv[2:])
    rng = np.random.default_rng(seed)
    with pa.output_stream(sys.argv[1]) as file:
        for start in range(0, rows, BATCH_ROWS):
            options = csv.WriteOptions(include_header=start == 0, quoting_style="none")
            csv.write_csv(batch(min(BATCH_ROWS, rows - start), number_columns, text_columns, rng), file, options)
