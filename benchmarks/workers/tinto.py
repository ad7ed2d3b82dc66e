"""TINTOlib's SuperTML from a CSV file to PNG files, timed without its imports.

tinto.py FILE FOLDER SIZE
"""

import json
import os
import shutil
import sys
import timeit
from importlib.metadata import version
from pathlib import Path

import matplotlib
from TINTOlib.supertml import SuperTML

if __name__ == "__main__":
    data, folder, size = sys.argv[1:]
    # It insists on a file of this name, which most systems lack.
    os.chdir(Path(folder).parent)
    shutil.copy(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf", "arial.ttf")
    method = SuperTML(problem="classification", pixels=int(size))
    seconds = timeit.timeit(lambda: method.fit_transform(data, folder), number=1)
    print(json.dumps({"seconds": seconds, "version": version("TINTOlib")}))
