"""Evolvability signatures (Moreno et al. 2018, Figs. 5 and 7 to 9)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from numpy.typing import NDArray
from scipy import ndimage

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit, grid_table, stacked
from hpc_evo.analysis.maps import published
from hpc_evo.analysis.maps.curves import curves, map_styles
from hpc_evo.results.reader import Result
from hpc_evo.settings.mapped import SignatureSettings
from hpc_evo.stats.intervals import mean_interval

BINS = 40
FROM_CHAMPION = "fitness change from the unmapped champion"
_SHARES = (0.95, 0.8, 0.6, 0.4, 0.2)  # of the mutants, inside each contour


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path).require("signature")
    novelty, change = result["novelty"], result["fitness_change"]
    yield summary(result, novelty, change)
    if novelty.shape[-1] == 1:
        yield signatures(result, "fig5-signatures", novelty, change, smooth=False)
        return
    as_published = result.settings["problem"] == "scrabble"
    as_published &= published.is_papers_experiment(result, SignatureSettings)
    theirs = (published.WALK_NOVELTY, published.WALK_FITNESS) if as_published else (None, None)
    yield from curves(result, "fig7-novelty", walk_novelty(result), "step", "novelty", theirs[0])
    changes = walk_changes(result)
    yield from curves(result, "fig8-fitness-change", changes, "step", FROM_CHAMPION, theirs[1])
    yield signatures(result, "fig9-signatures", novelty, change, smooth=True)


def walk_novelty(result: Result) -> NDArray[Any]:
    """[map, parent, step]. Walks from one parent are not independent, so they are averaged."""
    return np.asarray(result["novelty"].mean(axis=2))


def walk_changes(result: Result) -> NDArray[Any]:
    mapping = result["parent_fitness"] - result["champion_fitness"]
    return np.asarray(result["fitness_change"].mean(axis=2) + mapping[..., None])


def summary(result: Result, novelty: NDArray[Any], change: NDArray[Any]) -> Exhibit:
    fitness, names = result["parent_fitness"], result.labels("map")
    measures = {
        "parent fitness": fitness,
        "novelty": novelty[..., 0].mean(axis=2),
        "fitness change": change[..., 0].mean(axis=2),
        "share no worse": (result.sign * change[..., 0] >= 0).mean(axis=2),
    }
    interval = mean_interval(np.stack(list(measures.values()), axis=1))
    lines = ["Parents, and their mutants after one step:"]
    for name, means, spread in zip(names, interval.mean, fitness.std(axis=1), strict=True):
        lines.append(
            f"  {name}: fitness {means[0]:.3g} ± {spread:.2g} (sd), novelty {means[1]:.3g},"
            f" change {means[2]:+.3g}, {means[3]:.0%} no worse"
        )
    table = grid_table({"map": names, "measure": list(measures)}, **interval._asdict())
    return Exhibit("one-step", "\n".join(lines), table=table)


def _edges(values: NDArray[Any]) -> NDArray[Any]:
    finite = values[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    if (finite == finite.round()).all() and high - low < 1000:
        return np.arange(low - 2.5, high + 3)
    return np.histogram_bin_edges([low, high], BINS)


def signatures(
    result: Result, name: str, novelty: NDArray[Any], change: NDArray[Any], smooth: bool
) -> Exhibit:
    """Smoothed, all maps share their axes; else each has its own, as the scales differ widely."""
    looks, tables = map_styles(result), []
    columns = min(len(looks), 2 if len(looks) == 4 else 3)
    rows = -(-len(looks) // columns)
    figure, grid = style.new_figure(rows, columns, (4 * columns, 3.4 * rows), squeeze=False)
    for axes in grid.flat[len(looks) :]:
        axes.set_axis_off()
    shared = (_edges(change), _edges(novelty)) if smooth else None
    for index, (title, look) in enumerate(zip(result.labels("map"), looks, strict=True)):
        axes, x, y = grid.flat[index], change[index].ravel(), novelty[index].ravel()
        counts, *edges = np.histogram2d(x, y, shared or (_edges(x), _edges(y)))
        centres = [(edge[1:] + edge[:-1]) / 2 for edge in edges]
        shades = LinearSegmentedColormap.from_list("", ["#eeeeee", look["color"]])
        if smooth:
            _draw_density(axes, counts, centres, (x, y), shades)
        else:
            norm = LogNorm(1, max(counts.max(), 10))
            mesh = axes.pcolormesh(*edges, counts.T, cmap=shades, norm=norm, rasterized=True)
            figure.colorbar(mesh, label="mutants")
        axes.set(xlabel="fitness change", ylabel="novelty", title=look["label"])
        axes.locator_params(nbins=4)
        axes.invert_yaxis()
        bins = {"map": [title], "fitness_change": centres[0], "novelty": centres[1]}
        tables.append(grid_table(bins, mutants=counts.astype(int)))
    caption = "Mutants by fitness change and novelty; the lower right is both new and viable."
    caption += " Contours of a Gaussian kernel density hold 20, 40, 60, 80 and 95%." * smooth
    return Exhibit(name, caption, figure, stacked(tables))


def _draw_density(axes: Any, counts: NDArray[Any], centres: Any, values: Any, shades: Any) -> None:
    # Scott's bandwidth, and at least a bin
    widths = [
        max(1, np.std(v[np.isfinite(v)]) * len(v) ** (-1 / 6) / (c[1] - c[0]))
        for v, c in zip(values, centres, strict=True)
    ]
    density = ndimage.gaussian_filter(counts, widths, mode="constant")
    falling = np.sort(density.ravel())[::-1]
    levels = falling[np.searchsorted(falling.cumsum() / falling.sum(), _SHARES)]
    levels = np.unique([*levels, falling[0] * 1.001])
    axes.contourf(*centres, density.T, levels, colors=shades(np.linspace(0.1, 1, len(levels) - 1)))
