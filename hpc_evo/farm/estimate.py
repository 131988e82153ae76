"""What a stage will cost, for --dry-run."""

import random
import time

import numpy as np
from numpy.typing import NDArray

from hpc_evo import stopping, text
from hpc_evo.errors import JobError
from hpc_evo.farm.stage import Stage
from hpc_evo.farm.worker import Batch, run_batch
from hpc_evo.results.create import file_size

SAMPLE_SECONDS = 2.0
LONGEST_TASK_SECONDS = 5.0
MOST_SAMPLES = 1000


def _time_tasks(stage: Stage, tasks: list[int]) -> list[float]:
    deadline, began, seconds = stopping.deadline(), time.time(), []
    stopping.set_deadline(began + LONGEST_TASK_SECONDS)
    try:
        for task in tasks:
            outcome = run_batch(stage, Batch(range(task, task + 1)))
            if outcome.failure:
                raise JobError(f"{stage.layout.describe(task)} failed\n{outcome.failure}")
            seconds += [outcome.wall_seconds] * len(outcome.seconds)
            if outcome.stopped or time.time() - began > SAMPLE_SECONDS:
                break
    finally:
        stopping.set_deadline(deadline)
    stopping.check()
    return seconds


def _task_seconds(stage: Stage, tasks: list[int]) -> tuple[list[float], str]:
    if seconds := _time_tasks(stage, tasks):
        return seconds, f"from {len(seconds)} timed here"
    length, seconds = 1, [LONGEST_TASK_SECONDS]
    while True:
        short, factor = stage.shortened(length)
        timed = _time_tasks(short, tasks[:1])
        seconds = [t * factor for t in timed] or seconds
        if not timed or timed[0] > LONGEST_TASK_SECONDS / 8 or factor == 1:
            return seconds, "scaled up from a shortened task, so less if tasks can end early"
        length *= 4


def estimate(stage: Stage, done: NDArray[np.bool_] | None, workers: int) -> str:
    layout = stage.layout
    left = layout.task_count - (0 if done is None else int(done.sum()))
    stage.compile()
    sample = random.Random(0).sample(range(layout.task_count), min(left, MOST_SAMPLES))
    seconds, method = _task_seconds(stage, sample)
    total = left * float(np.mean(seconds))
    # A rank idles at the end for about half of a long task; a tenth of its time is allowed.
    ranks = max(1, int(total / (5 * max(*seconds, 1.0))))
    wall = max(total / min(workers, left), *seconds)
    return "\n".join(
        [
            f"  tasks       {left:,} to run, of {layout.task_count:,}",
            f"  core-hours  {total / 3600:.3g} ({method})",
            f"  wall time   {text.duration(wall)} on {workers} worker{'s' * (workers > 1)}",
            f"  ranks       up to about {ranks:,} stay 90% busy",
            f"  file size   {text.size(file_size(layout, stage.inputs))}",
        ]
    )
