"""The generation loop that Scrabble, the table, users' problems and every map share.

It is compiled once for each fitness function and map, and cached on disk.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpc_evo.evolution.breeding import Population, Rules, Scratch, breeder
from hpc_evo.evolution.jit import compiled, inline, kernel
from hpc_evo.evolution.pool import copy_sites
from hpc_evo.evolution.streams import Stream

BEST, EVALUATIONS, OBSERVABLES = 0, 1, 2  # columns of a history; the first two also of the tally


class Context(NamedTuple):
    """What scoring needs beside the genome."""

    data: tuple[Any, ...]  # further arguments of the fitness function
    map_data: tuple[Any, ...]  # and of the map
    phenotype: NDArray[Any]  # where the map writes
    rng: Any  # for a user's mutation, or None


class Loop(NamedTuple):
    assess: Callable[..., None]
    evolve: Callable[..., int]


def _record(state: Population, row: NDArray[np.float64]) -> None:
    """The population's best fitness, the evaluations so far, and each observable's mean."""
    best = -np.inf
    for slot in state.members:
        best = max(best, state.fitness[slot])
    row[BEST], row[EVALUATIONS] = best, state.tally[EVALUATIONS]
    for index in range(state.measures.shape[1]):
        total = 0.0
        for slot in state.members:
            total += state.measures[slot, index]
        row[OBSERVABLES + index] = total / len(state.members)


def _crown(state: Population, changed: Any, count: int) -> None:
    state.tally[EVALUATIONS] += count
    for k in range(count):
        fitness = state.fitness[changed[k]]
        if not fitness <= state.tally[BEST]:
            if np.isnan(fitness):
                raise ValueError("the fitness function returned NaN")
            state.tally[BEST] = fitness
            copy_sites(state.champion, state.pool[changed[k]], len(state.champion))


def _measurer(observables: tuple[Any, ...], step: Any) -> Any:
    if not observables:
        return step(lambda phenotype, measures: None)
    earlier, last, index = _measurer(observables[:-1], step), observables[-1], len(observables) - 1

    @step
    def measure(phenotype: Any, measures: Any) -> None:
        earlier(phenotype, measures)
        measures[index] = last(phenotype)

    return measure


def _as_it_is(function: Any) -> Any:
    return function


class Parts(NamedTuple):
    """What a loop is built from."""

    fitness: Any
    sign: float  # -1 to minimise
    observables: tuple[Any, ...]
    express: Any  # the map `express(genotype, phenotype, *map_data)`; None for the direct encoding
    vary: Any  # a mutation step of `breeding`
    mutate: Any  # a user's `mutate(genome, rng)`, or None
    in_python: bool


@cache
def loop_for(parts: Parts) -> Loop:
    """For plain Python functions the same loop runs in Python, around compiled steps."""
    fitness, sign, observables, express, vary, mutate, in_python = parts
    step, glue, whole = (kernel, _as_it_is, _as_it_is) if in_python else (inline, inline, compiled)
    breed, crown, record = step(breeder(vary)), step(_crown), step(_record)
    measure = _measurer(observables, glue)

    @glue
    def assess_changed(rules: Rules, state: Any, changed: Any, count: int, context: Any) -> None:
        for k in range(count):
            slot = changed[k]
            phenotype = state.pool[slot, : rules.length]
            if express is not None:
                express(phenotype, context.phenotype, *context.map_data)
                phenotype = context.phenotype
            state.fitness[slot] = sign * fitness(phenotype, *context.data)
            measure(phenotype, state.measures[slot])
        crown(state, changed, count)

    @glue
    def mutate_own(rules: Rules, state: Any, slots: Any, count: int, context: Any) -> None:
        if mutate is not None:
            for k in range(count):
                mutate(state.pool[slots[k], : rules.length], context.rng)

    @whole
    def assess(rules: Rules, state: Population, slots: Any, context: Context, row: Any) -> None:
        """Score the given slots, and describe the population in `row`."""
        assess_changed(rules, state, slots, len(slots), context)
        record(state, row)

    @whole
    def evolve(
        rules: Rules,
        how: Any,
        state: Population,
        scratch: Scratch,
        stream: Stream,
        context: Context,
        generations: int,
        history: NDArray[np.float64],
        goal: float,
    ) -> int:
        """Stops once the champion reaches `goal`. `history` has a row a generation, or none."""
        for generation in range(generations):
            if state.tally[BEST] >= goal and goal < np.inf:
                return generation
            changed, mutants = breed(rules, how, state, scratch, stream)
            mutate_own(rules, state, scratch.owners, mutants, context)
            assess_changed(rules, state, scratch.changed, changed, context)
            if len(history):
                record(state, history[generation])
        return generations

    return Loop(assess, evolve)
