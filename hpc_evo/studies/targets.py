"""What the studies over targets share: their targets, their model, and a run on one target."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hpc_evo.errors import InputError
from hpc_evo.evolution.streams import Stream
from hpc_evo.farm.stage import Stage
from hpc_evo.problems.contract import run
from hpc_evo.problems.pattern import PatternProblem
from hpc_evo.problems.pattern_file import built_in_patterns, read_patterns
from hpc_evo.results.layout import Dataset, Rows
from hpc_evo.results.record import Inputs
from hpc_evo.settings.targets import MOST_PATTERNS, TargetSettings

AnySettings = TypeVar("AnySettings", bound=TargetSettings)


def load_targets(given: AnySettings) -> tuple[AnySettings, Inputs]:
    """The settings with every default filled in, and the targets with their names."""
    settings: Any = given.resolved("pattern")
    if isinstance(settings.patterns, int):
        _check_count(settings.patterns)
        names, grids = built_in_patterns(settings.patterns, settings.grid_size, settings.colours)
    else:
        symbols = {str(colour): colour for colour in range(settings.colours)}
        allowed = f"a colour from 0 to {settings.colours - 1} (see --colours)"
        names, grids = read_patterns(Path(settings.patterns), symbols, allowed)
        _check_count(len(names))
    size = grids.shape[1]
    if given.grid_size not in (None, size):
        raise InputError(f"--grid-size is {given.grid_size}, but {given.patterns} is {size}x{size}")
    settings = given.resolved("pattern", grid_size=size, threshold=math.ceil(size**2 * 8 / 9))
    if settings.threshold > size**2:
        raise InputError(f"--threshold is {settings.threshold}, but the grid has {size**2} cells")
    return settings, {"names": np.array(names), "patterns": grids}


def _check_count(count: int) -> None:
    if not 2 <= count <= MOST_PATTERNS:
        raise InputError(f"--patterns must give 2 to {MOST_PATTERNS:,} patterns, not {count}")


class TargetStage(Stage):
    @cached_property
    def problem(self) -> PatternProblem:
        names = "grid_size", "colours", "genome_length", "population", "mutation_rate", "threshold"
        return PatternProblem(**self.settings.pick(*names))

    @property
    def dynamics(self) -> int:
        return self.problem.dynamics

    @property
    def memory(self) -> int:
        return super().memory + 3 * self.problem.state_bytes

    @property
    def names(self) -> list[str]:
        return list(self.inputs["names"].tolist())

    @cached_property
    def checkpoints(self) -> range:
        every = self.settings.record_every
        return range(0, self.settings.max_generations + 1, every) if every else range(0)

    def shared_axes(self) -> dict[str, Any]:
        side = range(self.inputs["patterns"].shape[1])
        axes = {"pattern": self.names, "row": side, "column": side}
        axes["replicate"] = range(self.settings.replicates)
        return axes | ({"generation": self.checkpoints} if self.checkpoints else {})

    def constants(self) -> dict[str, Any]:
        return {"patterns": (("pattern", "row", "column"), self.inputs["patterns"])}

    def leg_datasets(self, *axes: str) -> dict[str, Dataset]:
        """What `run_leg` measures, laid out along `axes`."""
        datasets = {
            "generations": Dataset(axes, "i4", "generations bred; a lower bound if not reached"),
            "reached": Dataset(axes, "i1", "1 if the target was reached, 0 if the run gave up"),
        }
        if self.checkpoints:
            datasets["trajectory"] = Dataset(
                (*axes, "generation"), "i2", "best matches; -1 once the run has ended"
            )
        return datasets

    def run_leg(self, state: Any, stream: Stream, target: Any) -> Rows:
        """Evolve a population toward one target."""
        problem, limit = self.problem, self.settings.max_generations
        bred, trajectory = 0, np.full(len(self.checkpoints), -1, np.int16)
        for index, checkpoint in enumerate(self.checkpoints):
            bred += run(problem, state, stream, checkpoint - bred, target)
            if bred < checkpoint:
                break
            trajectory[index] = problem.observe(state, target)["matches"]
        bred += run(problem, state, stream, limit - bred, target)
        reached = bred < limit or problem.observe(state, target)["reached"]
        rows = {"generations": bred, "reached": reached}
        return rows | ({"trajectory": trajectory} if self.checkpoints else {})
