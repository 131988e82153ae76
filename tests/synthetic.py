"""The scaffold search on matrices whose truth is known, with the pattern model's own noise."""

from functools import cache

import numpy as np

from hpc_evo.evolution.streams import open_stream
from hpc_evo.problems.pattern.problem import PatternProblem
from hpc_evo.stats.gains import gain
from hpc_evo.studies.scaffolds.matrix import Matrix
from hpc_evo.studies.scaffolds.plan import Question

PATTERNS, MATRIX_RUNS, FRESH_RUNS, CANDIDATES = 100, 100, 400, 5
PLANTED = 2


@cache
def relative_times():
    """Real times of one transition, over their mean."""
    settings = {"genome_length": 100, "population": 100, "mutation_rate": 0.001, "threshold": 32}
    problem, times = PatternProblem(grid_size=6, colours=5, **settings), []
    first, second = np.random.default_rng(0).integers(5, size=(2, 6, 6))
    for replicate in range(400):
        stream = open_stream(0, replicate)
        state = problem.start(stream)
        times.append([problem.advance(state, stream, 100_000, t) for t in (first, second)][1])
    return np.array(times) / np.mean(times)


def claims(rng, ratio, planted):
    """The scaffolds from 0 to 1 that the search says help.

    `planted` detours truly take `ratio` of the direct time, and all others 1.2 to 3 times it.
    """
    truth = rng.uniform(1800, 4500, (PATTERNS, PATTERNS))
    truth[0, 1] = 3000
    truth[0, PLANTED : PLANTED + planted] = truth[PLANTED : PLANTED + planted, 1] = 1500 * ratio

    def runs(means, count):
        return np.multiply.outer(means, np.ones(count)) * rng.choice(
            relative_times(), (*np.shape(means), count)
        )

    seen = truth.copy()
    seen[0], seen[:, 1] = (
        runs(line, MATRIX_RUNS).mean(axis=-1) for line in (truth[0], truth[:, 1])
    )
    found = Matrix(seen[0], seen, timed=True).best_scaffolds([Question((0,), 1)], 1, CANDIDATES)
    direct = runs(truth[0, 1], FRESH_RUNS)
    fresh = {x: runs(truth[0, x], FRESH_RUNS) + runs(truth[x, 1], FRESH_RUNS) for _, (x,) in found}
    return [x for x, times in fresh.items() if gain(times, direct, CANDIDATES).low > 0]


def rates(trials):
    """How often a gain of 20% is found; and any is claimed where five detours exactly tie."""
    rng = np.random.default_rng(0)
    found = np.mean([PLANTED in claims(rng, 0.8, 1) for _ in range(trials)])
    return found, np.mean([bool(claims(rng, 1.0, CANDIDATES)) for _ in range(trials)])
