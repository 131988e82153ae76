"""Start-up, memory, and the gain from a second core."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Line, command, timed_process, versus

TINY = "transitions --patterns 3 --replicates 2"


def startup() -> Iterator[Line]:
    os.environ["HPC_EVO_CACHE"] = str(Path("cache").absolute())
    for line in (TINY, "harvest --populations 2", "paths --problem tissue --path 1 --updates 9"):
        yield Line(f"cold start, `{line}`", f"{command(line).seconds:.1f} s")
    tiny = command(TINY)
    yield Line("tiny run, warm cache", f"{tiny.seconds:.2f} s")
    yield Line("tiny run, 2 ranks", f"{command(TINY, ranks=2).seconds:.2f} s")
    for words in (["transitions", "--help"], ["status", str(tiny.out)]):
        seconds = timed_process([sys.executable, "-m", "hpc_evo", *words]).seconds
        yield Line("`--help`" if "--help" in words else "`status`", f"{seconds:.2f} s")


def scaling() -> Iterator[Line]:
    command(TINY)
    job = "transitions --replicates 2"
    one, threads, ranks = command(job), command(job, workers=2), command(job, ranks=2)
    yield versus("200 transition tasks, 2 threads", threads.seconds, one.seconds, "1 thread")
    yield versus("200 transition tasks, 2 ranks", ranks.seconds, one.seconds, "1 thread")
    yield Line("memory of the largest rank", f"{ranks.megabytes:.0f} MB")
