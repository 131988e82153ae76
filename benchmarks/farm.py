"""Start-up, memory, and the gain from a second core."""

import sys
from collections.abc import Iterator

from harness import Line, command, timed_process, versus

TINY = "transitions --patterns 3 --replicates 2"


def startup() -> Iterator[Line]:
    command(TINY)
    tiny = command(TINY)
    yield Line("tiny run, warm cache", f"{tiny.seconds:.2f} s")
    yield Line("tiny run, 2 ranks", f"{command(TINY, ranks=2).seconds:.2f} s")
    for words in (["transitions", "--help"], ["status", str(tiny.out)]):
        seconds = timed_process([sys.executable, "-m", "hpc_evo", *words]).seconds
        yield Line("`--help`" if "--help" in words else "`status`", f"{seconds:.2f} s")


def scaling() -> Iterator[Line]:
    command(TINY)
    job = "transitions --replicates 4"
    one, threads, ranks = command(job), command(job, workers=2), command(job, ranks=2)
    yield versus("400 transition tasks, 2 threads", threads.seconds, one.seconds, "1 thread")
    yield versus("400 transition tasks, 2 ranks", ranks.seconds, one.seconds, "1 thread")
    yield Line("memory of the largest rank", f"{ranks.megabytes:.0f} MB")
