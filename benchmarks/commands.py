"""Every command and Python call, for each method, on made-up tables that are small, long and wide."""

import argparse
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import page
from page import figure
from processes import supertml, worker

# Rows, columns, and the side of the pictures. At ten times the size, a CNN's time would only be ten times as long.
SHAPES = ((200, 16, 48), (50_000, 16, 48), (500_000, 16, None), (500, 500, 128), (500, 5000, None))
CALLS = ("fit", "predict", "evaluate", "explain", "report", "render", "export", "inspect")
EXPLAINED_ROWS = {"cells": 200, "ef": 2, "vf": 2}
RENDERED_ROWS = 100


def head(data: Path, rows: int) -> Path:
    with data.open() as lines:
        data.with_name(f"first{rows}.csv").write_text("".join(islice(lines, rows + 1)))
    return data.with_name(f"first{rows}.csv")


def measure(data: Path, method: str, side: int | None) -> list[list[str]]:
    model = data.with_name("model.stml")
    tiny = [] if method == "cells" else ["--backbone", "resnet_micro", "--size", side, "--epochs", 1]
    runs = [
        supertml("fit", data, "--target", "target", "--method", method, *tiny, "-o", model),
        supertml("predict", model, data, "-o", data.with_name("out.csv")),
        supertml("evaluate", model, data),
        supertml("predict", model, head(data, EXPLAINED_ROWS[method]), "--explain"),
        supertml("report", model, data, "--train", data, "-o", data.with_name("report.html")),
        supertml("render", head(data, RENDERED_ROWS), "--model", model, "-o", data.with_name(method)),
        supertml("export", model),
        supertml("inspect", data),
    ]
    python = worker("calls", data, method, side, EXPLAINED_ROWS[method], RENDERED_ROWS).figures()
    return [
        [
            f"{method}, program",
            *(figure(run.seconds, 2) for run in runs),
            figure(max(run.peak_megabytes for run in runs), 2),
        ],
        [f"{method}, Python", *(figure(python.get(call), 2) for call in CALLS), "-"],
    ]


def main() -> None:
    shapes = {f"{rows}x{columns}": (rows, columns, side) for rows, columns, side in SHAPES}
    parser = argparse.ArgumentParser(description=__doc__)
    page.add_selection(parser, list(shapes))
    options = parser.parse_args()

    lines = []
    for rows, columns, side in (shapes[name] for name in options.only or shapes):
        with TemporaryDirectory() as folder:
            worker("made_up", data := Path(folder) / "table.csv", rows, columns * 3 // 4, columns // 4, 0)
            for method in EXPLAINED_ROWS if side else ["cells"]:
                for line in measure(data, method, side):
                    lines.append([f"{rows:,} by {columns:,}", *line])
                    page.progress(*lines[-1])
    table = page.table(["Seconds", "Method", *CALLS, "Peak MB"], lines)
    page.report("commands", [table], [], options.publish or not options.only)


if __name__ == "__main__":
    main()
