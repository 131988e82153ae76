"""A `Definition` under the shared genetic algorithm, behind the problem contract."""

import math
import time
from functools import cache
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from hpc_evo import stopping
from hpc_evo.evolution import breeding
from hpc_evo.evolution.alias import alias_table, cutoff, hit_rate, poisson_table
from hpc_evo.evolution.breeding import Population, Redraws, Rules, Scratch, Steps
from hpc_evo.evolution.fixed import Fixed
from hpc_evo.evolution.generations import BEST, Context, loop_for
from hpc_evo.evolution.jit import compiled
from hpc_evo.evolution.pool import aligned_zeros, padded
from hpc_evo.evolution.streams import Stream, numpy_generator, word_buffer
from hpc_evo.problems.definition import Categories, Definition, Operators
from hpc_evo.problems.encoding import Encoding, Expresser, room_for

_STRIDE_SECONDS = 0.1


@cache
def _jitted(function: Any) -> Any:
    return function if is_jitted(function) else compiled(function, _nrt=True)


class GeneticProblem:
    dynamics = 1

    def __init__(
        self, definition: Definition, operators: Operators, encoding: Encoding | None = None
    ) -> None:
        self.definition, self.encoding = definition, encoding or Encoding(definition.genome)
        self.operators, self.express = operators, Expresser(self.encoding, definition.genome)
        genome, size = self.encoding.genome, operators.population
        # A word serves as many picks as keep their joint outcomes below 2^32.
        picks = max(1, int(32 / math.log2(max(size, 2))))
        self.rules = Rules(
            population=Fixed(size),
            length=Fixed(genome.length),
            room=Fixed(room_for(genome)),
            tournament=Fixed(operators.tournament),
            picks_per_word=Fixed(picks),
            tournament_words=Fixed(-(-operators.tournament // picks)),
            crossover_cutoff=np.uint64(cutoff(operators.crossover)),
            mutation_cutoff=np.uint64(cutoff(operators.mutation)),
        )
        self.how: Redraws | Steps
        mutate: Any
        if isinstance(genome, Categories):
            hits = poisson_table(hit_rate(operators.mutation_rate) * genome.length)
            self.how, mutate = Redraws(hits, alias_table(genome.weights)), breeding.redraw
            self.most_hits = size * int(hits[:, 1].max())
        else:
            sigma = np.full(genome.length, operators.sigma, float)
            rate = np.uint64(cutoff(operators.mutation_rate))
            self.how, mutate = Steps(rate, sigma, genome.low, genome.high), breeding.perturb
            self.most_hits = genome.length
        observables = tuple(map(_jitted, definition.observables.values()))
        self.loop = loop_for(
            _jitted(definition.fitness), observables, self.encoding.express, mutate
        )
        self.columns = ["best_fitness", "evaluations", *definition.observables]
        self.state_bytes = 2 * size * self.rules.room * genome.dtype.itemsize + 12 * self.most_hits
        self.stride = 1

    def start(self, stream: Stream) -> Population:
        definition = self.definition
        initial = definition.initial or definition.genome.sample
        phenotypes = np.asarray(initial(numpy_generator(stream), int(self.rules.population)))
        return self.populate(self.encoding.encode(phenotypes))

    def populate(self, genotypes: NDArray[Any]) -> Population:
        """A scored population of the given genotypes; only one of the set size can be advanced."""
        size, dtype = len(genotypes), self.encoding.genome.dtype
        state = Population(
            pool=aligned_zeros((2 * size, self.rules.room), dtype),
            fitness=np.zeros(2 * size),
            measures=np.zeros((2 * size, len(self.definition.observables))),
            members=np.arange(size, dtype=np.uint32),
            champion=np.zeros(self.rules.room, dtype),
            tally=np.array([-np.inf, 0]),
        )
        state.pool[:size, : self.rules.length] = genotypes
        state.champion[:] = state.pool[0]
        self._assess(state, state.members)
        return state

    def advance(
        self,
        state: Population,
        stream: Stream,
        generations: int,
        target: Any = None,
        history: NDArray[np.float64] | None = None,
    ) -> int:
        rows = np.zeros((0, 0)) if history is None else history
        scratch, context, began = self._scratch(), self.context(), time.thread_time()
        self.loop.evolve(self.rules, self.how, state, scratch, stream, context, generations, rows)
        # The cost of a fitness function is only known by running it.
        rate = generations / max(time.thread_time() - began, 1e-6)
        self.stride = max(1, min(int(rate * _STRIDE_SECONDS), 16 * max(self.stride, generations)))
        return generations

    def observe(self, state: Population, target: Any = None) -> dict[str, Any]:
        row = self._assess(state, state.members[:0])
        return dict(zip(self.columns, row, strict=True)) | {
            "champion": state.champion[: self.rules.length].copy(),
            "champion_fitness": state.tally[BEST],
        }

    def trace(self, state: Population, stream: Stream, generations: int) -> dict[str, Any]:
        """Advance, and return each of `columns` for this generation and every one bred."""
        history, bred = np.empty((generations + 1, len(self.columns))), 0
        history[0] = self._assess(state, state.members[:0])
        while bred < generations:
            stopping.check()
            stride = min(self.stride, generations - bred)
            bred += self.advance(state, stream, stride, history=history[bred + 1 :])
        return dict(zip(self.columns, history.T, strict=True))

    def genotypes(self, state: Population) -> NDArray[Any]:
        return state.pool[state.members, : self.rules.length]

    def score(self, genotypes: NDArray[Any]) -> NDArray[np.float64]:
        return self.populate(genotypes).fitness[: len(genotypes)]

    def context(self) -> Context:
        return Context(self.definition.data, *self.express.workspace())

    def _assess(self, state: Population, slots: NDArray[np.uint32]) -> NDArray[np.float64]:
        row = np.empty(len(self.columns))
        self.loop.assess(self.rules, state, slots, self.context(), row)
        return row

    def _scratch(self) -> Scratch:
        size = self.rules.population
        return Scratch(
            parents=np.empty(size, np.uint32),
            ranked=np.empty(size),
            occupied=np.empty(padded(2 * size), np.uint8),
            chosen=np.empty(size, np.uint32),
            changed=np.empty(size, np.uint32),
            owners=np.empty(self.most_hits + breeding.OWNER_BLOCK, np.uint32),
            words=word_buffer(max(self.most_hits, size * self.rules.tournament_words)),
        )
