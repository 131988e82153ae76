"""A curve for each map, with its interval, and the published one where there is one."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpc_evo.analysis import style
from hpc_evo.analysis.claim import curve_verdict
from hpc_evo.analysis.exhibit import Exhibit, grid_table, stacked
from hpc_evo.analysis.maps.published import Curves
from hpc_evo.results.reader import Result
from hpc_evo.stats.intervals import Interval, mean_interval

MOST_POINTS = 5001
_DASHES = ("-", "--", ":", "-.")


def map_styles(result: Result) -> list[dict[str, Any]]:
    """One colour for each kind of map; maps of one kind differ in their dashes."""
    kinds = result.labels("map_kind")
    return [
        {
            "color": style.MAPS[kind],
            "linestyle": _DASHES[(kinds[:index].count(kind) + (kind == "untrained")) % 4],
            "label": " " + style.shortened(name, 32),  # a leading _ would hide it from the legend
        }
        for index, (name, kind) in enumerate(zip(result.labels("map"), kinds, strict=True))
    ]


def curves(
    result: Result,
    name: str,
    samples: NDArray[Any],
    axis: str,
    label: str,
    published: Curves | None = None,
) -> Iterator[Exhibit]:
    """`samples` is [map, independent unit, point along `axis`]."""
    names, along = result.labels("map"), result[axis]
    shown = np.unique(np.linspace(0, len(along) - 1, MOST_POINTS).round().astype(int))
    interval = mean_interval(samples[..., shown], axis=1)
    figure, axes = style.new_figure(size=(6.4, 4.6))
    for look, mean, low, high in zip(map_styles(result), *interval, strict=True):
        axes.fill_between(along[shown], low, high, color=look["color"], alpha=0.2, lw=0)
        axes.plot(along[shown], mean, **look)
    if published and along[-1] < published.at[-1]:
        published = None
    if published:
        for kind in published.by_map.keys() & set(result.labels("map_kind")):
            axes.plot(published.at, published.by_map[kind], "o", c=style.MAPS[kind], mfc="none")
        axes.plot([], [], "o", c=style.GREY, mfc="none", label=" published")
    axes.set(xlabel=axis, ylabel=label)
    axes.set_title(f"mean and 95% interval, n = {samples.shape[1]}")
    figure.legend(loc="outside lower center", ncols=3)
    ends = ", ".join(
        f"{m} {value:.4g}" for m, value in zip(names, interval.mean[:, -1], strict=True)
    )
    table = grid_table({"map": names, axis: along[shown]}, **interval._asdict())
    yield Exhibit(name, f"{label.capitalize()} at {axis} {along[-1]:,}: {ends}.", figure, table)
    if published and published.by_map.keys() & set(result.labels("map_kind")):
        ours = mean_interval(samples[..., np.searchsorted(along, published.at)], axis=1)
        yield _beside(result, f"{name}-published", axis, ours, published)


def _beside(result: Result, name: str, axis: str, ours: Interval, published: Curves) -> Exhibit:
    lines, tables = [f"Beside the paper, at {axis} {', '.join(map(str, published.at))}:"], []
    for title, kind, *row in zip(
        result.labels("map"), result.labels("map_kind"), *ours, strict=True
    ):
        if kind not in published.by_map:
            continue
        theirs = np.array(published.by_map[kind])
        verdict, _, worst = curve_verdict(row[0], theirs, published.left_out.get(kind, 0))
        lines += [
            f"  {title}: {verdict}, at most {worst:.0%} of the published range away",
            "    ours      " + "".join(f"{value:8.1f}" for value in row[0]),
            "    published " + "".join(f"{value:8.1f}" for value in theirs),
        ]
        columns = dict(zip(Interval._fields, row, strict=True))
        tables.append(grid_table({"map": [title], axis: published.at}, published=theirs, **columns))
    return Exhibit(name, "\n".join(lines), table=stacked(tables))
