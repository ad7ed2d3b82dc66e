"""Reading a CSV file: the whole of `supertml inspect`, beside the `pandas.read_csv` call alone."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import page
from page import figure
from processes import supertml, worker

SHAPES = ((20, 0), (10, 10))  # columns of numbers and of text
REPEATS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows

    lines = []
    with TemporaryDirectory() as folder:
        data = Path(folder) / "table.csv"
        for numbers, texts in SHAPES:
            worker("made_up", data, rows, numbers, texts, 0)
            ours = min(supertml("inspect", data).seconds for _ in range(REPEATS))
            peer = min(worker("read_csv", data).figures()["seconds"] for _ in range(REPEATS))
            shape = f"{rows:,} rows of {numbers} numbers" + (f" and {texts} texts" if texts else "")
            lines.append([shape, *map(figure, [data.stat().st_size / 1e6, ours, peer]), figure(peer / ours, 2)])
    table = page.table(["File", "MB", "SuperTML, s", "pandas, s", "Times as fast"], lines)
    note = f"The best of {REPEATS} runs. pandas runs with its defaults."
    page.report("reading", [table, note], page.versions("pandas"), publish=rows == parser.get_default("rows"))


if __name__ == "__main__":
    main()
