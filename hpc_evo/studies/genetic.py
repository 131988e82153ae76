"""What the studies on the genetic algorithm share: their problem, from settings and inputs."""

from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from hpc_evo import text
from hpc_evo.farm.stage import Stage
from hpc_evo.problems.definition import Definition, Operators
from hpc_evo.problems.genetic import GeneticProblem
from hpc_evo.problems.scrabble import scrabble
from hpc_evo.problems.table import table
from hpc_evo.problems.word_list import BUILT_IN_WORDS, read_words
from hpc_evo.results.record import Inputs
from hpc_evo.settings.genetic import GeneticSettings

AnySettings = TypeVar("AnySettings", bound=GeneticSettings)


def load_problem(given: AnySettings) -> tuple[AnySettings, Inputs]:
    """The settings with every default filled in, and the problem's data."""
    settings: Any = given.resolved(given.problem)
    if settings.problem != "scrabble":
        return settings, {}
    words, remarks = read_words(Path(settings.words or BUILT_IN_WORDS), settings.length)
    if settings.words:
        count = (words == ord("\n")).sum()
        text.say("; ".join([f"{settings.words}: {count:,} words", *remarks]))
    return settings, {"words": words}


class GeneticStage(Stage):
    @cached_property
    def definition(self) -> Definition:
        return self.define()

    def define(self) -> Definition:
        if self.settings.problem == "scrabble":
            return scrabble(self.inputs["words"], self.settings.length)
        return table(self.settings.length)

    @cached_property
    def operators(self) -> Operators:
        return Operators(**self.settings.pick(*(field.name for field in fields(Operators))))

    @cached_property
    def problem(self) -> GeneticProblem:
        return GeneticProblem(self.definition, self.operators)

    def symbol_axis(self) -> dict[str, Any]:
        """The labels that turn a string's numbers into text."""
        symbols = getattr(self.definition.genome, "symbols", None)
        return {"symbol": symbols} if symbols else {}

    @property
    def dynamics(self) -> int:
        return GeneticProblem.dynamics

    @property
    def memory(self) -> int:
        return super().memory + 3 * self.problem.state_bytes
