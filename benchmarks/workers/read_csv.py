"""Prints the time of `pandas.read_csv` alone on a file, without that of starting Python or importing pandas."""

import json
import sys
import timeit

import pandas as pd

if __name__ == "__main__":
    print(json.dumps({"seconds": timeit.timeit(lambda: pd.read_csv(sys.argv[1]), number=1)}))
