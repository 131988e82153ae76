"""How populations fared along each path."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit, grid_table
from hpc_evo.analysis.scaffolding import tissue
from hpc_evo.results.outcomes import (
    at_last_stage,
    cost_sign,
    is_timed,
    outcome_label,
    outcome_name,
    path_costs,
)
from hpc_evo.results.reader import Result
from hpc_evo.stats.intervals import mean_interval

MOST_PATHS = 40


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path).require("paths")
    timed, titles, targets = is_timed(result), result.labels("path"), result["targets"]
    whole = mean_interval(cost_sign(result) * path_costs(result))
    label = (
        "generations along the whole path"
        if timed
        else f"{outcome_label(result)} on the last target"
    )
    shown = np.arange(min(len(titles), MOST_PATHS))
    figure, axes = style.new_figure(size=(6.4, 1.4 + 0.3 * len(shown)))
    style.draw_intervals(axes, shown, (column[shown] for column in whole), style.BLUE)
    axes.set_yticks(shown, [style.shortened(titles[i], 30) for i in shown])
    axes.set(xlabel=f"{label}: mean and 95% interval", ylim=(len(shown) - 0.5, -0.5))
    lines = [
        f"  {titles[i]}: {whole.mean[i]:,.5g} ({whole.low[i]:,.5g} to {whole.high[i]:,.5g})"
        for i in shown
    ]
    note = f" ({style.reached_note(result['reached'][targets >= 0])})" if timed else ""
    table = {"path": titles, **whole._asdict()}
    yield Exhibit("paths", "\n".join([f"Mean {label}{note}:", *lines]), figure, table)

    stages = mean_interval(result[outcome_name(result)])
    columns = {"target": result["pattern"][targets], **stages._asdict()}
    columns |= (
        {"reached": result["reached"].mean(axis=-1)} if timed else {"updates": result["updates"]}
    )
    table = grid_table({"path": titles, "stage": result["stage"]}, **columns)
    used = targets.ravel() >= 0
    yield Exhibit(
        "stages", "The same for each stage.", table={k: v[used] for k, v in table.items()}
    )
    if "development" in result:
        ends = targets[np.arange(len(targets)), (targets >= 0).sum(axis=1) - 1]
        yield tissue.development(result, at_last_stage(result, "matches"), ends, titles)
