"""The scaffold search: its speed on a large matrix, and its error rates on known ones."""

import time
from collections.abc import Iterator

import numpy as np
import synthetic
from harness import Line

from hpc_evo.stats.path_search import best_pairs
from hpc_evo.studies.scaffolds.matrix import Matrix
from hpc_evo.studies.scaffolds.plan import Question


def path_search() -> Iterator[Line]:
    rng = np.random.default_rng()
    difficulty = rng.lognormal(8, 0.5, 1000)
    matrix = Matrix(1.5 * difficulty, difficulty * rng.lognormal(0, 0.4, (1000, 1000)), timed=True)
    every_target = [Question((), target) for target in range(1000)]
    for title, search in {
        "one pair, up to 10 steps": lambda: matrix.best_scaffolds([Question((0,), 1)], 10, 20),
        "every target, up to 10 steps": lambda: matrix.best_scaffolds(every_target, 10, 20),
        "every pair, 3 steps": lambda: best_pairs(matrix.steps, 3, 10),
    }.items():
        began = time.perf_counter()
        search()
        yield Line(f"path search, 1,000 patterns: {title}", f"{time.perf_counter() - began:.2f} s")


def planted_gain() -> Iterator[Line]:
    found, invented = synthetic.rates(4000)
    yield Line("a planted gain of 20% is found", f"{found:.1%}")
    yield Line("a gain is claimed where five detours tie with direct", f"{invented:.1%}")
