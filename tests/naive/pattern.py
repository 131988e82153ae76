import numpy as np
from numba import njit


@njit
def develop(genome, size, colours):
    grid = np.zeros((size, size), np.int64)
    for x, y, action in genome:
        if action == 0:
            grid[y, x] = (grid[y, x] + 1) % colours
            continue
        dx, dy = ((-1, 0), (1, 0), (0, -1), (0, 1))[action - 1]
        if 0 <= x + dx < size and 0 <= y + dy < size:
            grid[y, x] = grid[y + dy, x + dx]
    return grid


@njit
def matches(genomes, target, colours):
    return np.array([(develop(g, len(target), colours) == target).sum() for g in genomes])


@njit
def evolve(rng, target, colours, length, population, rate, threshold, limit):
    """Generations bred, and the last population's mean matches."""
    ranges = (len(target), len(target), 5)
    genomes = np.zeros((population, length, 3), np.int64)
    for site in np.ndindex(genomes.shape):
        genomes[site] = rng.integers(0, ranges[site[2]])
    bred, scores = 0, matches(genomes, target, colours)
    while scores.max() < threshold and bred < limit:
        wheel = np.cumsum(2.0**scores)
        genomes = genomes[np.searchsorted(wheel, rng.random(population) * wheel[-1])]
        for site in np.ndindex(genomes.shape):
            if rng.random() < rate:
                genomes[site] = rng.integers(0, ranges[site[2]])
        bred, scores = bred + 1, matches(genomes, target, colours)
    return bred, scores.mean()
