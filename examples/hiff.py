"""Hierarchical if-and-only-if on 128 shuffled bits: each uniform block scores its size."""

import numpy as np

from hpc_evo.define import Bits, Definition


def fitness(bits, order):
    ones, score, size = bits[order].astype(np.int64), len(bits), 1
    while size < len(bits):
        size *= 2
        for block in range(len(bits) // size):
            ones[block] = ones[2 * block] + ones[2 * block + 1]
            score += size * (ones[block] == 0 or ones[block] == size)
    return score


problem = Definition(Bits(128), fitness, data=(np.random.default_rng(0).permutation(128),))
