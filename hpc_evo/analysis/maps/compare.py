"""Evolution under each map (Moreno et al. 2018, Figs. 6 and 10), and each map against direct."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpc_evo.analysis.exhibit import Exhibit, from_rows
from hpc_evo.analysis.maps import published
from hpc_evo.analysis.maps.curves import curves
from hpc_evo.analysis.maps.genomes import as_text
from hpc_evo.results.reader import Result
from hpc_evo.settings.mapped import CompareSettings
from hpc_evo.stats.effects import effect, holm

EARLY_GENERATION = 100


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path).require("compare")
    problem, best = result.settings["problem"], result["best_fitness"]
    as_published = published.is_papers_experiment(result, CompareSettings, "generations")
    if problem == "table":
        theirs = published.TABLE_HEIGHT if as_published else None
        yield from curves(
            result, "fig6-height", result["height"], "generation", "mean height", theirs
        )
    theirs = published.SCRABBLE_FITNESS if as_published and problem == "scrabble" else None
    name = "fig10-fitness" if problem == "scrabble" else "fitness"
    yield from curves(result, name, best, "generation", "best fitness", theirs)
    for name, axes in result.axes.items():
        if (
            axes[-1] == "generation"
            and name not in ("best_fitness", "evaluations")
            and problem != "table"
        ):
            yield from curves(
                result, f"observed-{name}", result[name], "generation", f"mean {name}"
            )
    if "direct" in (kinds := result.labels("map_kind")) and len(kinds) > 1:
        yield effects(result, best)
    yield champions(result)


def effects(result: Result, best: NDArray[Any]) -> Exhibit:
    names, kinds, last = result.labels("map"), result.labels("map_kind"), best.shape[2] - 1
    direct, sign = best[kinds.index("direct")], result.sign
    rows: list[dict[str, Any]] = [
        {"map": name, "generation": at} | effect(sign * runs[:, at], sign * direct[:, at])._asdict()
        for name, kind, runs in zip(names, kinds, best, strict=True)
        if kind != "direct"
        for at in sorted({min(EARLY_GENERATION, last), last})
    ]
    lines = [
        "Gain in best fitness on direct (these maps only; A is the chance of beating a direct run):"
    ]
    for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p_holm"] = adjusted
        lines.append(
            "  {map}, generation {generation:,}: {difference:+.3g} ({low:+.3g} to {high:+.3g}),"
            " A = {superiority:.2f}, p = {p_holm:.2g} (Welch, Holm)".format(**row)
        )
    if "denoiser" in kinds and "untrained" not in kinds:
        lines.append("  This does not show what training added: put untrained:FILE among --maps.")
    return Exhibit("effects", "\n".join(lines), table=from_rows(rows))


def champions(result: Result) -> Exhibit:
    fitness, names = result["fitness"], result.labels("map")
    where = np.arange(len(names)), (result.sign * fitness).argmax(axis=1)
    texts = as_text(result, result["phenotype"][where])
    rows = zip(names, fitness[where], texts, strict=True)
    lines = [f"  {name}: {score:.4g} |{text}|" for name, score, text in rows]
    table = {"map": names, "replicate": where[1], "fitness": fitness[where], "phenotype": texts}
    return Exhibit(
        "champions", "\n".join(["The best phenotype under each map:", *lines]), table=table
    )
