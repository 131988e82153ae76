"""A scaffold study's ranking, and the figure of whichever experiment it was."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit, from_rows
from hpc_evo.analysis.scaffolding import pattern_experiments, tissue_experiments
from hpc_evo.analysis.scaffolding.verdict import findings, ranking
from hpc_evo.errors import InputError
from hpc_evo.results.outcomes import is_timed
from hpc_evo.results.reader import Result

MOST_PATHS = 60
_FIGURES = {
    "validation": pattern_experiments.validation,
    "long-paths": pattern_experiments.long_paths,
    "ladder": pattern_experiments.ladder,
    "one-scaffold": tissue_experiments.one_scaffold,
    "two-scaffolds": tissue_experiments.two_scaffolds,
}


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path / "validation.h5" if path.is_dir() else path).require("scaffolds")
    if "role" not in result:
        raise InputError(f"{path} is one round of a race: give its folder")
    if draw := _FIGURES.get(result.settings["experiment"]):
        yield from draw(result)
    if "direct" in result.labels("role"):
        yield gains(result)


def gains(result: Result) -> Exhibit:
    rows = ranking(result)
    table = from_rows(rows)
    del table["index"]
    if result.settings["experiment"] != "search":
        return Exhibit("gains", findings(result), table=table)
    shown = from_rows([row for row in rows if row["role"] != "direct"][:MOST_PATHS])
    figure, axes = style.new_figure(size=(6.8, 1.8 + 0.25 * len(shown["path"])))
    for role, colour in style.ROLES.items():
        if len(where := np.flatnonzero(shown["role"] == role)):
            ends = (shown[key][where] for key in ("gain", "low", "high"))
            style.draw_intervals(axes, where, ends, colour, role)
    axes.axvline(0, c=style.BLACK, lw=1)
    axes.set_yticks(
        range(len(shown["path"])), [style.shortened(path, 30) for path in shown["path"]]
    )
    axes.invert_yaxis()
    saved = "generations saved" if is_timed(result) else "score gained"
    axes.set(xlabel=f"{saved} on the direct path, with corrected intervals")
    figure.legend(loc="outside lower center", ncols=4)
    return Exhibit("gains", findings(result), figure, table)
