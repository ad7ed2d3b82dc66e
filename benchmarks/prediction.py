"""Prediction speed on Adult, beside XGBoost with its cross-validated number of trees."""

import argparse
from pathlib import Path

import page
import suite
from page import figure
from processes import THREADS, example, supertml, worker

COPIES = 30  # of the test rows, so that starting a process does not decide the figure from file to file


def compare(split: suite.Split) -> list[str]:
    model, data = split.folder / "model.stml", split.folder / "test.csv"
    suite.fit_ours(split)
    worker("trees", "fit", "xgboost", split.folder)
    ours = example("predict_speed", model, data, THREADS).figures()
    python = worker("binding", model, data).figures()
    peer = worker("trees", "speed", "xgboost", split.folder).figures()

    header, *lines = data.read_text().splitlines(keepends=True)
    data.write_text(header + "".join(lines) * COPIES)
    rows = len(lines) * COPIES
    our_seconds = supertml("predict", model, data, "-o", split.folder / "ours.csv").seconds
    peer_seconds = worker("trees", "predict", "xgboost", split.folder).seconds

    def line(work: str, own: float, other: float, is_rate: bool) -> list[str]:
        return [work, figure(own), figure(other), figure(own / other if is_rate else other / own, 2)]

    results = [
        line(
            f"{len(lines):,} rows in memory, in Rust, rows/s",
            ours["rows_per_second"],
            peer["rows_per_second"],
            is_rate=True,
        ),
        line("The same from a pandas frame", python["rows_per_second"], peer["rows_per_second"], is_rate=True),
        line(f"{rows:,} rows from CSV to CSV, whole process, s", our_seconds, peer_seconds, is_rate=False),
        line("One row, in Rust, µs", ours["one_row_microseconds"], peer["one_row_microseconds"], is_rate=False),
        line("The same from a pandas frame", python["one_row_microseconds"], peer["frame_row_microseconds"], False),
    ]
    table = page.table(["Work", "SuperTML", f"XGBoost, {peer['trees']} trees", "Times as fast"], results)
    return [table, "XGBoost is always called from Python. Beside Rust, its one row is already encoded as numbers."]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    for _, splits in suite.tables(parser.parse_args().data, ["adult"]):
        page.report("prediction", compare(splits[0]), page.versions("xgboost", "pandas"))


if __name__ == "__main__":
    main()
