"""What rank 0 tells the Slurm script around it, which decides whether to requeue."""

import os
from contextlib import suppress


def report(event: str) -> None:
    if path := os.environ.get("HPC_EVO_REPORT"):
        with suppress(OSError), open(path, "a") as file:
            print(event, file=file)


def report_saved_work() -> None:
    report("saved")
