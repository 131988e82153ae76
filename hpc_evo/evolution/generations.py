"""The generation loop that Scrabble, the table, users' problems and every map share.

It is compiled once for each fitness function and map, with both inlined, and cached on disk.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hpc_evo.evolution.breeding import Population, Rules, Scratch, breeder
from hpc_evo.evolution.jit import inline, kernel
from hpc_evo.evolution.pool import copy_sites
from hpc_evo.evolution.streams import Stream

BEST, EVALUATIONS, OBSERVABLES = 0, 1, 2  # columns of a history; the first two also of the tally


class Context(NamedTuple):
    """What scoring needs beside the genome."""

    data: tuple[Any, ...]  # further arguments of the fitness function
    map_data: tuple[Any, ...]  # and of the map
    phenotype: NDArray[Any]  # where the map writes


class Loop(NamedTuple):
    assess: Callable[..., None]
    evolve: Callable[..., None]


@inline
def record(state: Population, row: NDArray[np.float64]) -> None:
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


@inline
def _crown(rules: Rules, state: Population, changed: Any, count: int) -> None:
    state.tally[EVALUATIONS] += count
    for k in range(count):
        fitness = state.fitness[changed[k]]
        if not fitness <= state.tally[BEST]:
            if np.isnan(fitness):
                raise ValueError("the fitness function returned NaN")
            state.tally[BEST] = fitness
            copy_sites(state.champion, state.pool[changed[k]], rules.room)


def _measurer(observables: tuple[Any, ...]) -> Any:
    if not observables:
        return inline(lambda phenotype, measures: None)
    earlier, last, index = _measurer(observables[:-1]), observables[-1], len(observables) - 1

    @inline
    def measure(phenotype: Any, measures: Any) -> None:
        earlier(phenotype, measures)
        measures[index] = last(phenotype)

    return measure


@cache
def loop_for(fitness: Any, observables: tuple[Any, ...], express: Any, mutate: Any) -> Loop:
    """`express(genotype, phenotype, *map_data)` is the map, or None for the direct encoding."""
    breed, measure = inline(breeder(mutate)), _measurer(observables)

    @inline
    def assess_changed(rules: Rules, state: Any, changed: Any, count: int, context: Any) -> None:
        for k in range(count):
            slot = changed[k]
            phenotype = state.pool[slot, : rules.length]
            if express is not None:
                express(phenotype, context.phenotype, *context.map_data)
                state.fitness[slot] = fitness(context.phenotype, *context.data)
                measure(context.phenotype, state.measures[slot])
            else:
                state.fitness[slot] = fitness(phenotype, *context.data)
                measure(phenotype, state.measures[slot])
        _crown(rules, state, changed, count)

    @kernel
    def assess(rules: Rules, state: Population, slots: Any, context: Context, row: Any) -> None:
        """Score the given slots, and describe the population in `row`."""
        assess_changed(rules, state, slots, len(slots), context)
        record(state, row)

    @kernel
    def evolve(
        rules: Rules,
        how: Any,
        state: Population,
        scratch: Scratch,
        stream: Stream,
        context: Context,
        generations: int,
        history: NDArray[np.float64],
    ) -> None:
        """`history` has a row for each generation, or none."""
        for generation in range(generations):
            count = breed(rules, how, state, scratch, stream)
            assess_changed(rules, state, scratch.changed, count, context)
            if len(history):
                record(state, history[generation])

    return Loop(assess, evolve)
