"""Runs each contestant as a process of its own, timed and measured from outside."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

THREADS = 2
HERE = Path(__file__).resolve().parent
RELEASE = HERE.parent / "target" / "release"
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS")
BYTES_PER_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Finished:
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    output: str

    def figures(self) -> dict[str, Any]:
        """The JSON object on the last line of output."""
        return dict(json.loads(self.output.splitlines()[-1]))


def run(command: Sequence[object], threads: int = THREADS, cap: float | None = None) -> Finished:
    """Raises TimeoutError after `cap` seconds, and ends the benchmark if the command fails.

    A child's peak memory starts from its parent's, so a script that reports it imports no large library.
    """
    words = [str(word) for word in command]
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=errors, env=environment)
        timer = threading.Timer(cap or threading.TIMEOUT_MAX, child.kill)
        timer.daemon = True
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        if cap and seconds >= cap:
            raise TimeoutError
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"{' '.join(words)} ended with status {child.returncode}:\n{errors.read()}")
        megabytes = usage.ru_maxrss * BYTES_PER_MAXRSS_UNIT / 1e6
        return Finished(seconds, usage.ru_utime + usage.ru_stime, megabytes, output.read())


def warm_up(*modules: str) -> None:
    """Has Python compile a peer's modules now. Some installers leave that undone, and it would add seconds to a run."""
    run([sys.executable, "-c", f"import {', '.join(modules)}"])


def built(name: str) -> Path:
    if not (RELEASE / name).exists():
        sys.exit(f"{RELEASE / name} is missing; build it with `cargo build --release --bins --examples`")
    return RELEASE / name


def supertml(*arguments: object, threads: int = THREADS) -> Finished:
    return run([built("supertml"), *arguments, "--threads", threads], threads)


def example(name: str, *arguments: object) -> Finished:
    return run([built(f"examples/{name}"), *arguments])


def worker(
    name: str, *arguments: object, threads: int = THREADS, cap: float | None = None, python: str = sys.executable
) -> Finished:
    """Runs a script of workers/."""
    return run([python, HERE / "workers" / f"{name}.py", *arguments], threads, cap)
