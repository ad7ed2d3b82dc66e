"""Prints the speed of prediction from a pandas frame: binding.py MODEL DATA"""

import json
import statistics
import sys
import timeit
import warnings

import pandas as pd

import supertml

if __name__ == "__main__":
    warnings.simplefilter("ignore", supertml.SuperTMLWarning)
    model, frame = supertml.load(sys.argv[1]), pd.read_csv(sys.argv[2])
    rows = (frame[row : row + 1] for row in range(len(frame)))
    few = iter([next(rows) for _ in range(2001)])
    whole = statistics.median(timeit.repeat(lambda: model.predict(frame), number=1, repeat=41))
    one = statistics.median(timeit.repeat(lambda: model.predict(next(few)), number=1, repeat=2001))
    print(json.dumps({"rows_per_second": len(frame) / whole, "one_row_microseconds": one * 1e6}))
