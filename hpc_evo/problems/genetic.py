"""A `Definition` under the shared genetic algorithm, behind the problem contract."""

import hashlib
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numba.extending import is_jitted
from numpy.typing import NDArray

from hpc_evo import stopping
from hpc_evo.errors import JobError, Stopped
from hpc_evo.evolution import breeding
from hpc_evo.evolution.alias import alias_table, cutoff, hit_rate, poisson_table
from hpc_evo.evolution.breeding import Population, Redraws, Rules, Scratch, Steps
from hpc_evo.evolution.fixed import Fixed, typed_once
from hpc_evo.evolution.generations import BEST, Context, Parts, loop_for
from hpc_evo.evolution.jit import compiled
from hpc_evo.evolution.pool import aligned_zeros, padded
from hpc_evo.evolution.streams import (
    Stream,
    numpy_generator,
    resumed_generator,
    suspend_generator,
    word_buffer,
)
from hpc_evo.problems.contract import run
from hpc_evo.problems.definition import Categories, Definition, Operators
from hpc_evo.problems.encoding import Encoding, Expresser, room_for
from hpc_evo.problems.own.blame import blame

_STRIDE_SECONDS = 0.1
FRESH_DRAWS = 30  # for a noisy champion, whose own score was lucky


@cache
def jitted(function: Any) -> Any:
    return function if is_jitted(function) else compiled(function, _nrt=True)


@cache
def _in_python(function: Any, changes_genome: bool = False) -> Any:
    """It gets a copy of the genome, in 64 bits: NumPy's arithmetic on 8 would overflow."""

    def call(genome: NDArray[Any], *more: Any) -> Any:
        stopping.check()
        copy = genome.astype(np.int64 if genome.dtype.kind == "i" else float)
        value = function(copy, *more)
        if changes_genome:
            genome[:] = copy
        return value

    return call


class GeneticProblem:
    """Fitness is maximised inside; whatever is reported has the definition's own sign."""

    dynamics = 1

    def __init__(
        self,
        definition: Definition,
        operators: Operators,
        encoding: Encoding | None = None,
        threshold: float | None = None,
    ) -> None:
        self.definition, self.encoding = definition, encoding or Encoding(definition.genome)
        self.operators, self.express = operators, Expresser(self.encoding, definition.genome)
        self.sign = -1.0 if definition.minimise else 1.0
        self.goal = np.inf if threshold is None else self.sign * threshold
        genome, size = self.encoding.genome, operators.population
        # A word serves as many picks as keep their joint outcomes below 2^32.
        picks = max(1, int(32 / math.log2(max(size, 2))))
        rules = Rules(
            population=Fixed(size),
            length=Fixed(genome.length),
            room=Fixed(room_for(genome)),
            tournament=Fixed(operators.tournament),
            picks_per_word=Fixed(picks),
            tournament_words=Fixed(-(-operators.tournament // picks)),
            crossover_cutoff=np.uint64(cutoff(operators.crossover)),
            mutation_cutoff=np.uint64(cutoff(operators.mutation)),
        )
        self.rules = typed_once(rules)
        self.own_mutation = definition.mutate if genome is definition.genome else None
        self.in_python = definition.compiled is False or self.encoding.in_python
        self.loop = loop_for(self._parts(self._choose_mutation()))
        self.columns = ["best_fitness", "evaluations", *definition.observables]
        self.state_bytes = 2 * size * self.rules.room * genome.dtype.itemsize + 12 * self.most_hits
        self.stride = 1

    def _choose_mutation(self) -> Any:
        genome, operators = self.encoding.genome, self.operators
        self.how: Redraws | Steps | None = None
        self.most_hits = operators.population
        if self.own_mutation:
            return breeding.set_aside
        if isinstance(genome, Categories):
            if everywhere := operators.mutation_rate == 1:
                hits = alias_table([1], genome.length)
            else:
                hits = poisson_table(hit_rate(operators.mutation_rate) * genome.length)
            self.how = Redraws(hits, alias_table(genome.weights), everywhere)
            self.most_hits *= int(hits[:, 1].max())
            return breeding.redraw
        rate, sigma = np.uint64(cutoff(operators.mutation_rate)), genome.unit * operators.sigma
        self.how, self.most_hits = Steps(rate, sigma, genome.low, genome.high), genome.length
        return breeding.perturb

    def _parts(self, vary: Any) -> Parts:
        definition, express, mutate = self.definition, self.encoding.express, self.own_mutation
        plain = definition.compiled is False
        ready = _in_python if plain else jitted
        if express is not None and plain and not self.encoding.in_python:
            express = jitted(express)
        return Parts(
            fitness=ready(definition.fitness),
            sign=self.sign,
            observables=tuple(map(ready, definition.observables.values())),
            express=express,
            vary=vary,
            mutate=mutate and (_in_python(mutate, True) if plain else jitted(mutate)),
            in_python=self.in_python,
        )

    def start(self, stream: Stream) -> Population:
        definition, rng = self.definition, numpy_generator(stream)
        initial = definition.initial or definition.genome.sample
        phenotypes = np.asarray(initial(rng, int(self.rules.population)))
        return self.populate(self.encoding.encode(phenotypes), rng)

    def populate(self, genotypes: NDArray[Any], rng: np.random.Generator) -> Population:
        """A population that is yet to be scored; only one of the set size can be advanced."""
        size, dtype = len(genotypes), self.encoding.genome.dtype
        state = Population(
            pool=aligned_zeros((2 * size, self.rules.room), dtype),
            fitness=np.zeros(2 * size),
            measures=np.zeros((2 * size, len(self.definition.observables))),
            members=np.arange(size, dtype=np.uint32),
            champion=np.zeros(self.rules.room, dtype),
            tally=np.array([-np.inf, 0]),
            noise=np.append(rng.bit_generator.random_raw(4), np.zeros(2, np.uint64)),
            aim=np.zeros(16, np.uint8),
        )
        state.pool[:size, : self.rules.length] = genotypes
        return state

    def advance(
        self,
        state: Population,
        stream: Stream,
        generations: int,
        target: Any = None,
        history: NDArray[np.float64] | None = None,
    ) -> int:
        """`history` gets the present generation's `columns` first, then those of each one bred."""
        rows = np.zeros((0, 0)) if history is None else history[1:]
        with self._scoring(state, target, stream) as context:
            row, began = self._assess(state, target, context), time.perf_counter()
            arguments = self.rules, self.how, state, self._scratch(), stream, context
            bred = self.loop.evolve(*arguments, generations, rows, self.goal)
        if history is not None:
            history[0] = row
        if bred:  # the cost of a fitness function is only known by running it
            rate = bred / max(time.perf_counter() - began, 1e-6)
            self.stride = max(1, min(int(rate * _STRIDE_SECONDS), 16 * max(self.stride, bred)))
        return bred

    def observe(self, state: Population, target: Any = None) -> dict[str, Any]:
        with self._scoring(state, target) as context:
            row = self._assess(state, target, context)
        seen = dict(zip(self.columns, row, strict=True))
        return seen | {
            "best_fitness": self.sign * row[BEST],
            "mean_fitness": self.sign * state.fitness[state.members].mean(),
            "champion": state.champion[: self.rules.length].copy(),
            "champion_fitness": self.sign * state.tally[BEST],
            "reached": state.tally[BEST] >= self.goal,
        }

    def champion(self, state: Population, stream: Stream, target: Any = None) -> tuple[Any, float]:
        """The best genotype ever seen, and its fitness: on fresh draws, if that is noisy."""
        seen = self.observe(state, target)
        if not self.definition.noisy:
            return seen["champion"], seen["champion_fitness"]
        copies = np.tile(seen["champion"], (FRESH_DRAWS, 1))
        return seen["champion"], self.score(copies, numpy_generator(stream), target).mean()

    def trace(self, state: Population, stream: Stream, generations: int) -> dict[str, Any]:
        """Advance, and return each of `columns` for this generation and every one bred."""
        history = np.zeros((generations + 1, len(self.columns)))
        run(self, state, stream, generations, history=history)
        history[:, BEST] *= self.sign
        return dict(zip(self.columns, history.T, strict=True))

    def genotypes(self, state: Population) -> NDArray[Any]:
        return state.pool[state.members, : self.rules.length]

    def score(self, genotypes: Any, rng: np.random.Generator, target: Any = None) -> NDArray[Any]:
        state = self.populate(genotypes, rng)
        self.observe(state, target)
        return self.sign * state.fitness[: len(genotypes)]

    @contextmanager
    def _scoring(self, state: Population, target: Any, *more: NDArray[Any]) -> Iterator[Context]:
        """A stop within a generation of plain Python puts the state back as it was."""
        definition, arrays = self.definition, (*state, *more)
        before = [array.copy() for array in arrays] if self.in_python else []
        rng = resumed_generator(state.noise) if definition.noisy or self.own_mutation else None
        data = definition.arguments(target, rng)
        try:
            yield Context(data, *self.express.workspace(), rng if self.own_mutation else None)
        except Stopped:
            for array, values in zip(arrays, before, strict=False):
                array[...] = values
            raise
        except Exception as error:
            if not definition.place:
                raise
            raise JobError(blame(error, definition.place)) from None
        if rng is not None:
            suspend_generator(rng, state.noise)

    def _assess(self, state: Population, target: Any, context: Context) -> NDArray[np.float64]:
        """The present generation's `columns`, after scoring it if it is new to the target."""
        aim = hashlib.md5(
            b"" if target is None else target.tobytes(), usedforsecurity=False
        ).digest()
        slots, row = state.members[:0], np.empty(len(self.columns))
        if state.aim.tobytes() != aim:
            slots, state.tally[BEST] = np.unique(state.members), -np.inf
            state.champion[:], state.aim[:] = state.pool[slots[0]], np.frombuffer(aim, np.uint8)
        self.loop.assess(self.rules, state, slots, context, row)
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
