"""Timing the product's commands, and baselines beside them in the same run."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hpc_evo.results.reader import Result

_numbers = itertools.count()


class Line(NamedTuple):
    measure: str
    ours: str
    baseline: str = ""
    ratio: str = ""


class Timed(NamedTuple):
    seconds: float  # wall time, start-up included
    megabytes: float  # of the largest process
    out: Path

    @property
    def result(self) -> Result:
        return Result(self.out)


def timed_process(words: list[str], out: Path = Path()) -> Timed:
    began = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(words)} failed:\n{errors}")
    return Timed(time.perf_counter() - began, usage.ru_maxrss / 1000, out)


def command(line: str, workers: int = 1, ranks: int = 0) -> Timed:
    """Run `hpc-evo LINE` into a new file of the working folder."""
    out = Path(f"run{next(_numbers)}.h5")
    launcher = [str(Path(sys.executable).with_name("mpirun")), "-n", str(ranks)] if ranks else []
    options = ["--workers", str(workers), "--out", str(out), "--seed", "1"]
    return timed_process([*launcher, sys.executable, "-m", "hpc_evo", *line.split(), *options], out)


def seconds_each(work: Callable[[], float]) -> float:
    """CPU time for each unit that `work` says it did."""
    began = time.process_time()
    units = work()
    return (time.process_time() - began) / units


def _short(seconds: float) -> str:
    unit, scale = ("µs", 1e6) if seconds < 1e-3 else ("ms", 1e3) if seconds < 1 else ("s", 1)
    return f"{seconds * scale:.3g} {unit}"


def versus(measure: str, ours: float, baseline: float, name: str = "yardstick") -> Line:
    ratio = baseline / ours
    shown = f"{ratio:,.0f}x" if ratio >= 100 else f"{ratio:.3g}x"
    return Line(measure, _short(ours), f"{name}, {_short(baseline)}", shown)
