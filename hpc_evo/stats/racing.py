"""Successive halving: spending runs on the candidates that may still win."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Path = tuple[int, ...]  # intermediates
Trial = Callable[[Sequence[Path], int], NDArray[Any]]  # paths, runs of each -> costs [path, run]

_KEPT_FOR_EXTENSION = 2


class Race:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.costs: dict[Path, list[float]] = {}

    def mean(self, path: Path) -> float:
        return float(np.mean(self.costs[path]))

    def halve(self, field: list[Path], runs: int, finalists: int) -> list[Path]:
        """The best few, in order. Every round gets an even share of the runs that are left."""
        rounds = max(1, math.ceil(math.log2(len(field) / finalists)) + 1)
        for rounds_left in range(rounds, 0, -1):
            each = max(1, round(runs / rounds_left / len(field)))
            runs -= each * len(field)
            for path, costs in zip(field, self.trial(field, each), strict=True):
                self.costs.setdefault(path, []).extend(costs)
            field = sorted(field, key=self.mean)[: max(finalists, math.ceil(len(field) / 2))]
        return field[:finalists]

    def run(self, nodes: Sequence[int], most: int, runs_each: int, finalists: int) -> list[Path]:
        """Race single intermediates; then, a level at a time, add one more to the best so far."""
        leaders: list[Path] = [()]
        finished: list[Path] = []
        for _ in range(min(most, len(nodes))):
            field = list(dict.fromkeys(_extensions(leaders[:_KEPT_FOR_EXTENSION], nodes)))
            leaders = self.halve(field, runs_each * len(field), max(finalists, _KEPT_FOR_EXTENSION))
            finished += leaders
        return sorted(finished, key=self.mean)[:finalists]


def _extensions(paths: list[Path], nodes: Sequence[int]) -> Iterator[Path]:
    for path in paths:
        for node in sorted(set(nodes) - set(path)):
            yield from ((node, *path), (*path, node))
