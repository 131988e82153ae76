"""Defining a problem for the genetic algorithm: a kind of genome and a fitness function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Categories:
    """Strings of `length` symbols, numbered from 0. Symbols are drawn by their `weights`."""

    def __init__(
        self, length: int, symbols: int | Sequence[str], weights: ArrayLike | None = None
    ) -> None:
        self.length = length
        self.count = symbols if isinstance(symbols, int) else len(symbols)
        self.symbols = None if isinstance(symbols, int) else list(symbols)
        self.weights = np.ones(self.count) if weights is None else np.asarray(weights, float)
        self.weights = self.weights / self.weights.sum()
        self.dtype = np.dtype(np.int8 if self.count <= 128 else np.int16)

    def sample(self, rng: np.random.Generator, count: int) -> NDArray[Any]:
        return rng.choice(self.count, (count, self.length), p=self.weights)

    def mutated(self, rng: Any, genomes: NDArray[Any], sites: Any, sigma: Any) -> NDArray[Any]:
        """With the marked sites redrawn."""
        mutants = genomes.copy()
        mutants[sites] = rng.choice(self.count, sites.sum(), p=self.weights)
        return mutants

    def distance(self, genomes: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
        return np.asarray((genomes != other).sum(axis=-1))


class Reals:
    """Vectors of `length` numbers. Bounds are one number, or one for each site."""

    dtype = np.dtype(np.float64)

    def __init__(self, length: int, low: ArrayLike = -np.inf, high: ArrayLike = np.inf) -> None:
        self.length = length
        self.low, self.high = (np.full(length, bound, float) for bound in (low, high))

    def sample(self, rng: np.random.Generator, count: int) -> NDArray[Any]:
        """Uniform between two bounds; else standard normal, folded away from a single bound."""
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        low, high = np.where(has_low, self.low, 0), np.where(has_high, self.high, 0)
        spread, normal = rng.random((count, self.length)), rng.normal(size=(count, self.length))
        choices = low + (high - low) * spread, low + abs(normal), high - abs(normal)
        return np.select([has_low & has_high, has_low, has_high], choices, normal)

    def mutated(self, rng: Any, genomes: NDArray[Any], sites: Any, sigma: Any) -> NDArray[Any]:
        """With a Gaussian step at the marked sites."""
        steps = np.zeros(genomes.shape)
        steps[sites] = rng.normal(size=sites.sum())
        return np.asarray((genomes + sigma * steps).clip(self.low, self.high))

    def distance(self, genomes: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.linalg.norm(genomes - other, axis=-1))


Genome = Categories | Reals


@dataclass(frozen=True, eq=False)
class Definition:
    genome: Genome
    #: `fitness(phenotype, *data)`, to be maximised
    fitness: Callable[..., float]
    data: tuple[Any, ...] = ()
    #: `initial(rng, count)` gives the first population. Default: the genome's `sample`.
    initial: Callable[[np.random.Generator, int], ArrayLike] | None = None
    #: Functions of a phenotype, whose population means are recorded
    observables: Mapping[str, Callable[..., float]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Operators:
    population: int
    tournament: int
    crossover: float  # the chance that a pair is crossed
    mutation: float  # the chance that an offspring is mutated
    mutation_rate: float  # then, the chance for each of its sites
    sigma: ArrayLike | None = None  # of a Gaussian step
