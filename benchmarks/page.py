"""Prints a benchmark's result, and keeps its block of the docs up to date."""

import argparse
import math
import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from processes import HERE, THREADS, built, run

DOCS = HERE.parent / "docs"


def add_selection(parser: argparse.ArgumentParser, choices: Sequence[str] | None = None) -> None:
    parser.add_argument("--only", nargs="+", choices=choices, default=[], help="measure these rows alone")
    parser.add_argument("--publish", action="store_true", help="rewrite the page even after a partial run")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def figure(value: float | None, digits: int = 3) -> str:
    """So many significant digits, but never an exponent."""
    if value is None or math.isnan(value):
        return "-"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def progress(*words: object) -> None:
    print(*words, file=sys.stderr, flush=True)


def processor() -> str:
    details = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", details.read_text()) if details.exists() else None
    return found[1] if found else platform.processor()


def versions(*packages: str) -> list[str]:
    return [f"{package} {version(package)}" for package in packages]


def report(
    name: str,
    parts: Sequence[str],
    software: Sequence[str],
    publish: bool = True,
    threads: int = THREADS,
    file: Path = DOCS / "benchmarks.md",
) -> None:
    ours = run([built("supertml"), "--version"]).output.strip()
    machine = f"{processor()}, {threads} of {os.cpu_count()} threads, {platform.system()}"
    text = "\n\n".join([*parts, f"Measured on {machine}, with {', '.join([ours, *software])}."])
    print(text)
    if publish:
        rewrite(file, name, text)


def rewrite(file: Path, name: str, text: str) -> None:
    opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = file.read_text(encoding="utf-8").partition(opening)
    _, closed, after = rest.partition(closing)
    if not closed:
        sys.exit(f"{file} has no block from {opening} to {closing}")
    file.write_text(f"{before}{opening}\n{text}\n{closing}{after}", encoding="utf-8")
