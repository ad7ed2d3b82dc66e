"""Rows to PNG files on one thread: the whole of `supertml render`, beside TINTOlib's SuperTML."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import page
from page import figure
from processes import supertml, worker

COLUMNS, SIZE = 14, 224


def line(name: str, pictures: Path, rows: int, seconds: float) -> list[str]:
    sizes = [file.stat().st_size for file in pictures.rglob("*.png")]
    if len(sizes) != rows:
        sys.exit(f"{name} wrote {len(sizes)} pictures for {rows} rows")
    return [name, figure(rows / seconds), figure(sum(sizes) / rows / 1000, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has TINTOlib, which needs an older pandas than the other peers")
    parser.add_argument("--rows", type=int, default=3000)
    options = parser.parse_args()

    with TemporaryDirectory() as folder:
        data, our_pictures, peer_pictures = (Path(folder) / name for name in ("table.csv", "ours", "peer"))
        worker("made_up", data, options.rows, COLUMNS, 0, 0)
        flags = ["--target", "target", "--method", "ef", "--size", SIZE]
        ours = supertml("render", data, "-o", our_pictures, *flags, threads=1).seconds
        peer = worker("tinto", data, peer_pictures, SIZE, threads=1, python=options.python).figures()
        lines = [
            line("SuperTML", our_pictures, options.rows, ours),
            line("TINTOlib", peer_pictures, options.rows, peer["seconds"]),
        ]
    table = page.table([f"{options.rows:,} rows of {COLUMNS} numbers at {SIZE} px", "Rows/s", "kB a picture"], lines)
    note = f"SuperTML is {figure(peer['seconds'] / ours, 2)} times as fast."
    publish = options.rows == parser.get_default("rows")
    page.report("render", [table, note], [f"TINTOlib {peer['version']}"], publish, threads=1)


if __name__ == "__main__":
    main()
