"""The three workloads in evosax, on one core. Prints each one's CPU seconds for a generation.

evosax has no algorithm with tournaments and two-point crossover, so this adds one in its own way: a
subclass with `_ask` and `_tell`, run by `lax.scan`, with replicates under `vmap`.
"""

# ruff: noqa: E402

import json
import os
import runpy
import sys
import time

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"

import jax
import jax.numpy as jnp
import yardstick
from evosax.algorithms.population_based.base import Params, PopulationBasedAlgorithm, State
from jax import random

from hpc_evo.problems.scrabble.word_list import BUILT_IN_WORDS


class Generational(PopulationBasedAlgorithm):
    def __init__(self, genomes, tournament, crossover, mutation, rate, vary):
        super().__init__(len(genomes), genomes[0], metrics_fn=lambda *_: {})
        self.rules = tournament, crossover, mutation, rate, vary

    def _init(self, key, params):
        size = self.population_size
        genomes = jnp.zeros((size, self.num_dims), self.solution.dtype)
        return State(genomes[0], jnp.inf, 0, genomes, jnp.zeros(size))

    def _ask(self, key, state, params):
        tournament, crossover, mutation, rate, vary = self.rules
        size, length, keys = self.population_size, self.num_dims, random.split(key, 6)
        entrants = random.randint(keys[0], (size, tournament), 0, size)
        winners = entrants[jnp.arange(size), state.fitness[entrants].argmin(axis=1)]
        genomes = state.population[winners]
        if crossover:
            cuts, sites = (
                random.randint(keys[1], (2, size // 2, 1), 1, length + 1),
                jnp.arange(length),
            )
            swapped = (sites >= cuts.min(axis=0)) & (sites < cuts.max(axis=0))
            swapped &= random.bernoulli(keys[2], crossover, (size // 2, 1))
            pairs = genomes.reshape(-1, 2, length)
            genomes = jnp.where(swapped[:, None], pairs[:, ::-1], pairs).reshape(size, length)
        hit = random.bernoulli(keys[3], mutation, (size, 1))
        hit &= random.bernoulli(keys[4], rate, genomes.shape)
        return jnp.where(hit, vary(keys[5], genomes), genomes), state

    def _tell(self, key, population, fitness, state, params):
        return state.replace(population=population, fitness=fitness)


def timed(first, fitness, rules, generations):
    """The best of several sizes of batch, and the mean best fitness in the last."""
    algorithm, params = Generational(first(random.key(0)), *rules), Params()
    cost = jax.vmap(lambda genome: -fitness(genome).astype(float))

    def step(state, key):
        population, state = algorithm.ask(key, state, params)
        return algorithm.tell(key, population, cost(population), state, params)

    def replicate(key):
        start, rest = random.split(key)
        state = algorithm.init(start, genomes := first(start), cost(genomes), params)
        return -jax.lax.scan(step, state, random.split(rest, generations))[0].best_fitness

    seconds = []
    for batch in (4, 32):
        keys = random.split(random.key(1), batch)
        compiled = jax.jit(jax.vmap(replicate)).lower(keys).compile()
        began = time.process_time()
        best = float(compiled(keys).mean())
        seconds.append((time.process_time() - began) / batch / generations)
    return min(seconds), best


def scrabble():
    trie, bag = jnp.array(yardstick.load_trie(BUILT_IN_WORDS)), jnp.array(yardstick.BAG)

    def read(state, letter):
        score, length, node = state
        found, ends = trie[node, letter], letter == yardstick.SPACE
        after = (
            score + ends * length * found,
            jnp.where(ends, 0, length + 1),
            jnp.where(ends, 1, found),
        )
        return after, None

    def fitness(text):
        return jax.lax.scan(read, (0, 0, 1), jnp.append(text, yardstick.SPACE), unroll=4)[0][0]

    def letters(key, _=None):
        return bag[random.randint(key, (50, 100), 0, 120, jnp.uint8)]

    return timed(letters, fitness, (3, 0, 0.2, 0.1, letters), 1000)


def table():
    def first(key):
        one, other = random.split(key)
        heights = random.uniform(one, (300, 1), minval=950, maxval=1050)
        return heights + 10 * random.normal(other, (300, 100))

    rules = 5, 0.5, 0.2, 0.2, lambda key, legs: legs + random.normal(key, legs.shape)
    return timed(first, lambda legs: -legs.std() - abs(legs.mean()) / 10, rules, 200)


def hiff():
    order = runpy.run_path(sys.argv[1])["problem"].data[0]

    def fitness(bits):
        blocks = (bits[order].reshape(-1, 2**level) for level in range(1, 8))
        return 128 + sum(b.shape[1] * (b.all(axis=1) | ~b.any(axis=1)).sum() for b in blocks)

    def first(key):
        return random.bernoulli(key, 0.5, (100, 128))

    return timed(first, fitness, (3, 0.5, 0.5, 1 / 128, lambda _, bits: ~bits), 500)


if __name__ == "__main__":
    print(json.dumps({workload.__name__: workload() for workload in (scrabble, table, hiff)}))
