"""Figures of a transitions run (Goldsby et al. 2018, Figs. 1, 4 and 5)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit, cells_table, grid_table
from hpc_evo.analysis.scaffolding import tissue
from hpc_evo.errors import InputError
from hpc_evo.results.outcomes import is_timed
from hpc_evo.results.reader import Result
from hpc_evo.settings.targets import MODELS, REGULAR_PATTERNS
from hpc_evo.stats.detours import RatioSummary, different_pairs, summarise_ratios, trimmed_mean
from hpc_evo.stats.intervals import mean_interval

GALLERY_LIMIT = 400


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path).require("transitions")
    if result.settings["problem"] in MODELS:
        yield gallery(result)
    if not is_timed(result):
        yield from tissue.transitions(result)
        return
    if "horizon" in result.settings:
        raise InputError(f"{path} holds runs that were cut short: see analysis/early_estimate.py")
    generations, reached = result["generations"], result["reached"]
    times = trimmed_mean(generations)
    pairs = different_pairs(len(times))
    note = style.reached_note(reached[pairs])
    yield matrix(result, generations, reached, times, note)
    yield first_and_second(result, times, note)
    is_built_in = result.settings["problem"] == "pattern" and isinstance(
        result.settings["patterns"], int
    )
    if len(times) > 2:
        yield ratios(times, note, is_built_in)


def gallery(result: Result) -> Exhibit:
    grids, names = result["patterns"][:GALLERY_LIMIT], result.labels("pattern")
    columns = len(grids) if len(grids) <= 8 else int(np.ceil(np.sqrt(len(grids))))
    rows = -(-len(grids) // columns)
    figure, axes = style.new_figure(size=(0.75 * columns + 0.3, 0.97 * rows + 0.2))
    colours = style.cell_colours(result.settings)
    style.draw_grids(axes, grids, names[:GALLERY_LIMIT], colours, columns)
    table = cells_table(grids, "pattern", names[:GALLERY_LIMIT])
    return Exhibit("patterns", f"{len(grids)} of the {len(names)} target patterns.", figure, table)


def matrix(
    result: Result, generations: NDArray[Any], reached: NDArray[Any], times: NDArray[Any], note: str
) -> Exhibit:
    names, pairs = result.labels("source"), different_pairs(len(times))
    interval = mean_interval(generations)
    table = grid_table(
        {"source": names, "target": names},
        mean=interval.mean,
        low=interval.low,
        high=interval.high,
        trimmed_mean=times,
        replicates=generations.shape[-1],
        not_reached=(reached == 0).sum(axis=-1),
    )
    label = "t(A,B), generations (trimmed mean)"
    return Exhibit(
        "transitions",
        f"A transition takes {interval.mean[pairs].mean():,.0f} generations on average; {note}.",
        style.heat_map(np.where(pairs, times, np.nan), names, label, note),
        {name: column[pairs.ravel()] for name, column in table.items()},
    )


def first_and_second(result: Result, times: NDArray[Any], note: str) -> Exhibit:
    names, native = result.labels("source"), trimmed_mean(result["native"])
    pairs = different_pairs(len(times)).ravel()
    table = grid_table({"source": names, "target": names}, first=native[:, None], second=times)
    table = {name: column[pairs] for name, column in table.items()}
    figure, axes = style.new_figure(size=(5.4, 5.2))
    crowded = pairs.sum() > 500
    dots = {"ms": 2, "alpha": 0.3} if crowded else {"ms": 5}
    axes.plot(table["first"], table["second"], "o", mew=0, c=style.BLUE, rasterized=True, **dots)
    top = 1.05 * max(native.max(), times.max(), 1)
    axes.plot([0, top], [0, top], "--", c=style.BLACK, lw=1, label="equal times")
    axes.set(xlim=(0, top), ylim=(0, top), aspect="equal")
    axes.set(xlabel="generations from random genomes to A", ylabel="generations from A to B")
    axes.set_title(note, wrap=True)
    figure.legend(loc="outside lower right")
    return Exhibit(
        "fig4-first-and-second",
        f"The second pattern comes faster than the first in"
        f" {np.mean(table['second'] < table['first']):.1%} of pairs, and faster than from random"
        f" genomes in {np.mean((times < native).ravel()[pairs]):.1%}"
        f" (from random genomes, {style.reached_note(result['native_reached'])}).",
        figure,
        table,
    )


def _worded(summary: RatioSummary) -> str:
    return (
        f"{summary.mean:.3f} ± {summary.sd:.3f} (sd) over {summary.triples:,} triples,"
        f" {summary.share_below_one:.2%} of them below 1"
    )


def ratios(times: NDArray[Any], note: str, built_in: bool) -> Exhibit:
    summary = summarise_ratios(times)
    caption = f"The detour ratio is {_worded(summary)}."
    if built_in and len(times) >= REGULAR_PATTERNS + 3:
        random = summarise_ratios(times[REGULAR_PATTERNS:, REGULAR_PATTERNS:])
        caption += f" Among the random patterns alone it is {_worded(random)}."
    figure, axes = style.new_figure()
    axes.stairs(summary.counts, summary.edges, fill=True, color=style.BLUE)
    axes.axvline(1, c=style.RED, label="the detour breaks even")
    axes.axvline(2, c=style.BLACK, ls="--", label="two steps take twice as long")
    axes.set(xlabel="r = (t(A,X) + t(X,B)) / t(A,B); the last bin holds all beyond it")
    axes.set(ylabel="triples", xlim=summary.edges[[0, -1]])
    axes.set_title(note, wrap=True)
    axes.legend(loc="upper right")
    return Exhibit(
        "fig5-detour-ratios",
        caption,
        figure,
        {"from": summary.edges[:-1], "to": summary.edges[1:], "triples": summary.counts},
    )
