"""Settings of the studies that move populations from one target to another."""

from dataclasses import dataclass

from hpc_evo.settings.base import Settings, setting

MOST_PATTERNS = 10_000
REGULAR_PATTERNS = 4  # the first of the built-in set; the rest are random


@dataclass(frozen=True, kw_only=True)
class TargetSettings(Settings):
    lengths = ("max_generations",)

    problem: str = setting("pattern", "The model.", choices=("pattern",))
    patterns: int | str | None = setting(
        None, "How many built-in patterns, or a pattern file.", by={"pattern": 100}, identity=False
    )
    replicates: int | None = setting(
        None,
        "Independent populations. More can be added to a finished run.",
        by={"pattern": 100},
        least=1,
        identity=False,
    )
    max_generations: int | None = setting(
        None,
        "Give up on a target after this many generations.",
        by={"pattern": 100_000},
        least=1,
        most=2**31 - 1,
    )
    population: int | None = setting(
        None, "Individuals in a population.", by={"pattern": 100}, least=1, most=100_000
    )
    mutation_rate: float | None = setting(
        None, "The chance that a site is redrawn.", by={"pattern": 0.001}, least=0, most=1
    )
    grid_size: int | None = setting(
        None, "The side of the grid; a pattern file sets it.", by={"pattern": 6}, least=2, most=48
    )
    colours: int | None = setting(
        None, "The values that a cell can take.", by={"pattern": 5}, least=2, most=20
    )
    genome_length: int | None = setting(
        None, "Commands in a genome.", by={"pattern": 100}, least=1, most=3000
    )
    threshold: int | None = setting(
        None,
        "Matching cells with which the best individual has reached a target."
        " Default: 8/9 of the cells, rounded up (32 of 36).",
        by={"pattern": None},
        least=1,
    )
    record_every: int | None = setting(
        None, "Also keep the best score at every so many generations.", least=1
    )


@dataclass(frozen=True, kw_only=True)
class TransitionsSettings(TargetSettings):
    """Evolve to each target, then from there to every other."""
