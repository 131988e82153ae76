"""What `compare` and `signature` share: loading maps, and a problem under each."""

import json
from collections import Counter
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from hpc_evo.errors import InputError
from hpc_evo.maps import trained
from hpc_evo.maps.trained import Map
from hpc_evo.problems.genetic import GeneticProblem
from hpc_evo.results.reader import Result
from hpc_evo.results.record import Inputs, digest
from hpc_evo.settings.mapped import DIRECT, UNTRAINED, MappedSettings
from hpc_evo.studies.genetic import GeneticStage, load_problem

AnySettings = TypeVar("AnySettings", bound=MappedSettings)

_PAPERS_MAPS = {
    "scrabble": (DIRECT, "results/denoiser.h5"),
    "table": (
        DIRECT,
        "results/denoiser-table.h5",
        f"{UNTRAINED}results/denoiser-table.h5",
        "results/bottleneck-table.h5",
    ),
}
_USED_BY_A_MAP = ("map", "window", "passes", "order", "context", "stretch")


class Origin(NamedTuple):
    """A harvest, or a map, with the settings of the harvest behind it."""

    file: Result
    settings: dict[str, Any]
    trained_populations: int = 0


def _read_map(entry: str) -> tuple[Map, Origin | None]:
    if entry.lower() == DIRECT:
        return trained.DIRECT, None
    untrained = entry.lower().startswith(UNTRAINED)
    path = Path(entry[len(UNTRAINED) :] if untrained else entry)
    if not path.exists():
        raise InputError(f"there is no map {path}: make it with `hpc-evo train`, or see --maps")
    file = Result(path).require("train")
    harvest = json.loads(file.attributes["harvest"])
    found = Map(
        name=path.stem + " (untrained)" * untrained,
        kind="untrained" if untrained or not file.settings["epochs"] else file.settings["map"],
        recipe=file.attributes["recipe"],
        settings={key: file.settings[key] for key in _USED_BY_A_MAP if key in file.settings},
        weights=file.group("untrained" if untrained else "weights"),
    )
    return found, Origin(file, harvest["settings"], harvest["trained_populations"])


def load_maps(
    given: AnySettings, harvest: Result | None = None
) -> tuple[AnySettings, Inputs, list[Origin]]:
    """The problem comes from the files, where it is not given; all must agree on it."""
    origins = [Origin(harvest, harvest.settings)] if harvest else []
    problem = given.problem or (harvest.settings["problem"] if harvest else "scrabble")
    entries = given.maps or _PAPERS_MAPS[problem]
    loaded = [_read_map(entry) for entry in entries]
    origins += [origin for _, origin in loaded if origin]
    made_for: dict[str, Any] = origins[0].settings if origins else {"problem": problem}
    settings = replace(
        given,
        maps=entries,
        problem=given.problem or made_for["problem"],
        length=given.length or made_for.get("length"),
    )
    for origin in origins:
        _check_problem(origin, settings)
    inputs: Inputs
    if origins and not settings.words:
        settings, inputs = settings.resolved(settings.problem), origins[0].file.inputs()
    else:
        settings, inputs = load_problem(settings)
    for origin in origins:
        if origin.file.record.input_hashes != {name: digest(a) for name, a in inputs.items()}:
            other = settings.words or origins[0].file.path
            raise InputError(
                f"{origin.file.path} was made with other {', '.join(inputs)} than {other}"
            )

    maps = _named_apart([found for found, _ in loaded], entries)
    arrays = {key: a for i, one in enumerate(maps) for key, a in one.as_inputs(f"map{i}").items()}
    return settings, {**inputs, **arrays}, origins


def _check_problem(origin: Origin, settings: MappedSettings) -> None:
    for name in ("problem", "length"):
        if origin.settings[name] != getattr(settings, name):
            raise InputError(
                f"{origin.file.path} was made for the {name} {origin.settings[name]},"
                f" not {getattr(settings, name)}"
            )


def _named_apart(maps: list[Map], entries: tuple[str, ...]) -> list[Map]:
    """A map is named after its file, or after its whole path if two files share a name."""
    if twice := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise InputError(f"--maps names {twice[0]} twice")
    counts = Counter(one.name for one in maps)
    pairs = zip(maps, entries, strict=True)
    return [replace(one, name=entry) if counts[one.name] > 1 else one for one, entry in pairs]


class MappedStage(GeneticStage):
    @cached_property
    def maps(self) -> list[Map]:
        return [Map.from_inputs(self.inputs, f"map{i}") for i in range(len(self.settings.maps))]

    @cached_property
    def problems(self) -> list[GeneticProblem]:
        found = []
        for one in self.maps:
            encoding, operators = one.encoding(self.definition.genome), self.operators
            if encoding.genome is not self.definition.genome:
                rate, sigma = self.settings.code_mutation_rate, self.settings.code_sigma
                operators = replace(operators, mutation_rate=rate, sigma=sigma)
            found.append(GeneticProblem(self.definition, operators, encoding))
        return found

    def shortened(self, length: int) -> tuple[Self, float]:
        short, factor = super().shortened(length)
        short.problems = self.problems  # folding a large network takes seconds
        return short, factor

    def warm_up(self) -> None:
        short = self.shortened(1)[0]
        for index in range(len(self.maps)):
            short.run(index, 0)

    def map_axis(self) -> dict[str, Any]:
        axes: dict[str, Any] = {"map": [one.name for one in self.maps]}
        return axes | self.symbol_axis()

    def map_constants(self) -> dict[str, Any]:
        lengths = [problem.encoding.genome.length for problem in self.problems]
        return {
            "map_kind": (("map",), np.array([one.kind for one in self.maps])),
            "genotype_length": (("map",), np.array(lengths)),
        }
