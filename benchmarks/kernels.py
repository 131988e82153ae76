"""Each model through its command on one core, against the yardstick on the same work."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yardstick
from harness import Line, command, seconds_each, versus


def pattern() -> Iterator[Line]:
    targets = np.random.default_rng().integers(0, 5, (30, 6, 6), np.uint8)
    grids = ("\n".join("".join(map(str, row)) for row in grid) for grid in targets)
    Path("random.txt").write_text("\n\n".join(grids))
    command("transitions --patterns 2 --replicates 1")
    run = command("transitions --patterns random.txt --replicates 6")
    generations = run.result["generations"].sum() + run.result["native"].sum()

    yardstick.pattern_path(targets[:2], 0, 1)
    baseline = seconds_each(lambda: yardstick.pattern_path(targets[:10], 1, 100_000).sum())
    yield versus("pattern generation, random patterns", run.seconds / generations, baseline)
