"""What a native call reports to, and how many threads it gets."""

import math
import os
import sys
import time
import warnings
from numbers import Integral
from pathlib import Path
from typing import Self

PACKAGE = str(Path(__file__).parent)
MOST_THREADS = 1024
SECONDS_BETWEEN_LINES = 0.5


class SuperTMLWarning(UserWarning):
    """Something that was inferred, left out or found suspect."""


class Watcher:
    def __init__(self, n_jobs: int | None, verbose: int = 0) -> None:
        self.threads, self.verbose = threads(n_jobs), verbose
        self.shown_at: float | None = None

    def notice(self, message: str) -> None:
        # The warning should point at the user's line, however deep in this package the call is.
        level, frame = 1, sys._getframe()
        while frame.f_back and frame.f_code.co_filename.startswith(PACKAGE):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, SuperTMLWarning, stacklevel=level)

    def progress(self, done: float, loss: float) -> None:
        if self.verbose and (self.shown_at is None or time.monotonic() > self.shown_at + SECONDS_BETWEEN_LINES):
            self.shown_at = time.monotonic()
            detail = "" if math.isnan(loss) else f", loss {loss:.4g}"
            print(f"\r{done:4.0%}{detail:20}", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self.verbose and (self.shown_at is not None or not error):
            print("" if error else f"\r100%{'':20}", file=sys.stderr)


def threads(n_jobs: int | None) -> int:
    """Zero stands for one per core."""
    if n_jobs is None:
        # joblib and Ray tell each worker its share of the cores this way.
        share = os.environ.get("OMP_NUM_THREADS", "")
        return min(int(share), MOST_THREADS) if share.isdecimal() else 0
    if not isinstance(n_jobs, Integral) or n_jobs == 0 or n_jobs > MOST_THREADS:
        raise ValueError(f"n_jobs must be None, negative, or from 1 to {MOST_THREADS}, not {n_jobs!r}")
    return 0 if n_jobs == -1 else int(n_jobs if n_jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + n_jobs))
