"""AutoMap from end to end on a user's problem, with its controls at equal evaluations."""

from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from hpc_evo.errors import InputError
from hpc_evo.evolution.generations import BEST, EVALUATIONS
from hpc_evo.evolution.streams import derived_seed, numpy_generator, open_stream
from hpc_evo.farm.job import Job
from hpc_evo.maps.trained import DIRECT, Map
from hpc_evo.problems import contract
from hpc_evo.problems.definition import Categories
from hpc_evo.problems.genetic import GeneticProblem
from hpc_evo.results.layout import Dataset, Layout, Rows
from hpc_evo.results.reader import Result
from hpc_evo.results.record import Inputs
from hpc_evo.settings.base import OWN
from hpc_evo.settings.genetic import HarvestSettings
from hpc_evo.settings.mapped import AutomapSettings, CompareSettings
from hpc_evo.settings.training import OWN_MAPS, TrainSettings
from hpc_evo.studies import train
from hpc_evo.studies.compare import Compare
from hpc_evo.studies.genetic import GeneticStage, load_own
from hpc_evo.studies.harvest import Harvest
from hpc_evo.studies.mapped import as_inputs, read_map

# Factors on the mutation rate and on sigma. Every map, direct included, tries eight.
_FOR_SYMBOLS = [(2.0**power, 1.0) for power in range(-2, 6)]
_FOR_NUMBERS = [(rate, sigma) for rate in (1, 1e6) for sigma in (0.004, 0.04, 0.4, 2.5)]
TUNING_RUNS, LONG_RUNS = 2, 3
Tuning = tuple[float, float]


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


class Repeat:
    """One harvest, or chain of them, with its own trainings, tuning and controls."""

    def __init__(self, settings: Any, inputs: Inputs, job: Job) -> None:
        self.settings, self.inputs, self.job = settings, inputs, job
        self.sign = -1 if inputs["minimise"] else 1
        self.budget = settings.population * (settings.generations + 1)
        self.charged: dict[str, Result] = {}  # all that the last maps cost

    def _as(self, kind: Any, **changes: Any) -> Any:
        shared = {field.name for field in fields(kind)} & self.settings.values().keys()
        return kind(**self.settings.pick(*shared) | changes).resolved(
            OWN, sigma=self.settings.sigma
        )

    def _trials(
        self, name: str, maps: list[Map], arms: list[Any], runs: int, **more: Any
    ) -> Result:
        which, tunings, starts = map(np.array, zip(*arms, strict=True))
        arrays = {
            "arm_map": which,
            "arm_tuning": tunings,
            "arm_start": starts,
            "budget": np.array(self.budget),
        }
        inputs = {**self.inputs, **as_inputs(maps), **arrays, **more}
        stage = Trials(
            self._as(CompareSettings, replicates=runs), inputs, name=name, parents=self.charged
        )
        return self.job.part(f"{name}.h5").run(stage).require()

    def _tune(self, name: str, maps: list[Map], genome: Any) -> list[list[tuple[float, Tuning]]]:
        """For each map, its tunings with their mean fitness (as if maximised), best first."""
        symbolic = [isinstance(one.encoding(genome).genome, Categories) for one in maps]
        arms = [
            (i, tuning, "fresh")
            for i, is_symbolic in enumerate(symbolic)
            for tuning in (_FOR_SYMBOLS if is_symbolic else _FOR_NUMBERS)
        ]
        result = self.charged[name] = self._trials(name, maps, arms, TUNING_RUNS)
        scores = (self.sign * result["fitness"]).mean(axis=1).tolist()
        by_map = [
            [(score, arm[1]) for score, arm in zip(scores, arms, strict=True) if arm[0] == i]
            for i in range(len(maps))
        ]
        return [sorted(tried, key=lambda pair: -pair[0]) for tried in by_map]

    def _harvest(self, name: str, through: Map, tuning: Tuning) -> Result:
        inputs = {**self.inputs, **as_inputs([through]), "tuning": np.array([tuning])}
        stage = Harvest(self._as(HarvestSettings), inputs, name=name, parents=self.charged)
        self.charged[name] = self.job.part(f"{name}.h5").run(stage).require()
        return self.charged[name]

    def _train(self, kind: str, harvest: Result, number: int) -> Map:
        epochs = None if kind == "pca" else self.settings.epochs
        settings = TrainSettings(
            data=str(harvest.path), map=kind, epochs=epochs, seed=self.settings.seed
        )
        trained = train.run(settings, self.job.part(f"{kind}-{number}.h5"))
        return replace(read_map(str(trained.path))[0], name=kind)

    def run(self, genome: Any) -> None:
        for stage in (Harvest, Compare):  # now, and not after the tuning
            self.job.check_memory(stage(self._as(stage.settings_class), self.inputs))
        (direct,) = self._tune("tuning-direct", [DIRECT], genome)
        best, tuning, harvests = DIRECT, direct[0][1], []
        for number in range(1, self.settings.rounds + 1):
            harvests.append(self._harvest(f"harvest-{number}", best, tuning))
            maps = [self._train(kind, harvests[-1], number) for kind in self.settings.kinds]
            tuned = [tried[0] for tried in self._tune(f"tuning-{number}", maps, genome)]
            # PCA is the control for learning, so it is chosen only if there is nothing else.
            chosen = max(range(len(maps)), key=lambda i: (maps[i].kind != "pca", tuned[i][0]))
            best, tuning = maps[chosen], tuned[chosen][1]

        maps, tunings = [DIRECT, *maps], [direct[0][1], *(pair[1] for pair in tuned)]
        inputs = {**self.inputs, **as_inputs(maps), "tuning": np.array(tunings)}
        self.job.part("compare.h5").run(
            Compare(self._as(CompareSettings), inputs, parents=self.charged)
        )

        fitness, champions = (
            np.concatenate([h[name] for h in harvests]) for name in ("fitness", "champions")
        )
        elite = champions[
            np.argsort(-self.sign * fitness, kind="stable")[: self.settings.population]
        ]
        arms = [(i, tunings[i], "fresh") for i in range(1, len(maps))]
        arms += [(0, tunings[0], "harvest"), (chosen + 1, tuning, "sampling")]
        self._trials("controls", maps, arms, self.settings.replicates, elite=elite)
        # The long run gets all that the map cost, with each of direct's best tunings.
        total = self.budget + sum(
            int(result["evaluations"].sum()) for result in self.charged.values()
        )
        arms = [(0, tuning, "fresh") for _, tuning in direct[:LONG_RUNS]]
        self._trials("long-direct", [DIRECT], arms, 1, budget=np.array(total))


def run(given: AutomapSettings, job: Job) -> Any:
    if not given.problem or given.kind != OWN:
        raise InputError("automap is for your own problem: give --problem FILE.py")
    if not set(given.kinds) <= set(OWN_MAPS) or len(set(given.kinds)) != len(given.kinds):
        raise InputError(f"--kinds takes each of {', '.join(OWN_MAPS)} at most once")
    train.require_torch()  # now, and not after the harvest
    settings, inputs, definition = load_own(job.seeded(given), job, with_targets=False)
    job = replace(job, command_seed=settings.seed)
    for number in range(1, settings.repeats + 1):
        # The first repeat has the job's own seed, so that a resume finds it there.
        seed = settings.seed if number == 1 else derived_seed(settings.seed, "repeat", number)
        Repeat(replace(settings, seed=seed), inputs, job.part(f"repeat-{number}")).run(
            definition.genome
        )
    return job.out
