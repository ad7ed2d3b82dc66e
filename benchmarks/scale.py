"""How the time and memory of `supertml fit` grow with the rows of a made-up table."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import page
from page import figure
from processes import supertml, worker

COLUMNS = 30
SCORED_ROWS = 50_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000, 5_000_000])
    sizes = parser.parse_args().rows

    lines, times = [], []
    with TemporaryDirectory() as folder:
        data, test, model = (Path(folder) / name for name in ("train.csv", "test.csv", "model.stml"))
        worker("made_up", test, SCORED_ROWS, COLUMNS, 0, 1)
        for rows in sizes:
            worker("made_up", data, rows, COLUMNS, 0, 0)
            fit = supertml("fit", data, "--target", "target", "-o", model)
            loss = json.loads(supertml("evaluate", model, test, "--json").output)["metrics"]["log_loss"]
            times.append(fit.seconds)
            figures = [data.stat().st_size / 1e6, fit.seconds, fit.seconds / times[0], fit.peak_megabytes, loss]
            lines.append([f"{rows:,} by {COLUMNS}", *map(figure, figures)])
            page.progress(*lines[-1])
    header = ["Table", "CSV, MB", "Fit, s", "Time over the first", "Peak memory, MB", "Test log loss"]
    page.report("scale", [page.table(header, lines)], [], publish=sizes == parser.get_default("rows"))


if __name__ == "__main__":
    main()
