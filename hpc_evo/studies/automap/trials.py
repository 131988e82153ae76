"""The stage behind tuning and the controls."""

from functools import cached_property
from typing import Any

import numpy as np

from hpc_evo.evolution.generations import BEST, EVALUATIONS
from hpc_evo.evolution.streams import numpy_generator, open_stream
from hpc_evo.problems import contract
from hpc_evo.problems.genetic import GeneticProblem
from hpc_evo.results.layout import Dataset, Layout, Rows
from hpc_evo.settings.mapped import CompareSettings
from hpc_evo.studies.shared.genetic import GeneticStage


class Trials(GeneticStage):
    """Runs that each get a number of evaluations. An arm is a map, a tuning and a way to start."""

    study = "automap"
    settings_class = CompareSettings

    @cached_property
    def layout(self) -> Layout:
        run, inputs = ("arm", "replicate"), self.inputs
        names = np.array([self.maps[index].name for index in inputs["arm_map"]])
        return Layout(
            axes={"arm": range(len(names)), "replicate": range(self.settings.replicates)},
            tasks=run,
            datasets={
                "fitness": Dataset(run, "f8", "of the best individual ever seen"),
                "evaluations": Dataset(run, "i8", "calls of the fitness function"),
            },
            constants={
                "map": (("arm",), names),
                "start": (("arm",), inputs["arm_start"]),
                "rate_factor": (("arm",), inputs["arm_tuning"][:, 0]),
                "sigma_factor": (("arm",), inputs["arm_tuning"][:, 1]),
            },
        )

    @cached_property
    def problems(self) -> list[GeneticProblem]:
        return list(map(self.problem_under, self.inputs["arm_map"], self.inputs["arm_tuning"]))

    def warm_up(self) -> None:
        for problem in self.problems:
            problem.advance(problem.start(open_stream(0)), open_stream(0), 1)

    def run(self, *task: int) -> Rows:
        problem, start = self.problems[task[0]], self.inputs["arm_start"][task[0]]
        stream, budget = open_stream(*self.coordinates(*task)), int(self.inputs["budget"])
        size = self.settings.population
        if start == "sampling":
            return self._sample(problem, stream, budget)
        if start == "harvest":
            elite = np.resize(self.inputs["elite"], (size, self.genome.length))
            state = problem.populate(elite, numpy_generator(stream))
        else:
            state = problem.start(stream)
        spent = -1
        while spent < (spent := int(state.tally[EVALUATIONS])) < budget:
            contract.run(problem, state, stream, max(2, (budget - spent) // size))
        return {
            "fitness": problem.champion(state, stream)[1],
            "evaluations": state.tally[EVALUATIONS],
        }

    def _sample(self, problem: GeneticProblem, stream: Any, budget: int) -> Rows:
        """Random genotypes, without selection. A code's are spread as the harvest's codes are."""
        genome, size, best = problem.encoding.genome, self.settings.population, None
        for _ in range(batches := -(-budget // size)):
            state = problem.start(stream)
            if genome is not self.definition.genome:
                rng = numpy_generator(stream)
                state = problem.populate(genome.sample(rng, size), rng)
            contract.run(problem, state, stream, 0)
            best = state if best is None or state.tally[BEST] > best.tally[BEST] else best
        assert best is not None
        return {"fitness": problem.champion(best, stream)[1], "evaluations": batches * size}
