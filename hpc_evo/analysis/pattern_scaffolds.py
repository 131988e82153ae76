"""The pattern model's scaffold experiments (Goldsby et al. 2018, Figs. 6 to 9)."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit
from hpc_evo.analysis.verdict import direction
from hpc_evo.results.outcomes import path_costs
from hpc_evo.results.reader import Result
from hpc_evo.stats.detours import trimmed_mean
from hpc_evo.stats.intervals import mean_interval


def _reached(result: Result) -> str:
    return style.reached_note(result["reached"][result["targets"] >= 0])


def validation(result: Result) -> Iterator[Exhibit]:
    predicted, measured = (
        result["predicted"][:, 1:].sum(axis=1),
        trimmed_mean(path_costs(result, 1)),
    )
    figure, axes = style.new_figure(size=(5.4, 5.2))
    axes.plot(predicted, measured, "o", c=style.BLUE, ms=3, alpha=0.5, mew=0)
    axes.axline((0, 0), slope=1, c=style.BLACK, ls="--", lw=1)
    axes.set(
        xlabel="predicted: t(A,X) + t(X,B)",
        ylabel="measured: generations on X and B (trimmed mean)",
    )
    axes.set_title(_reached(result), wrap=True)
    correlation = np.corrcoef(predicted, measured)[0, 1] if len(measured) > 1 else np.nan
    yield Exhibit(
        "fig6-validation",
        f"Over {len(measured):,} triples, prediction and measurement have a Pearson correlation of"
        f" {correlation:.3f}; {np.mean(measured < predicted):.0%} were faster than predicted"
        f" ({_reached(result)}).",
        figure,
        {"path": result.labels("path"), "predicted": predicted, "measured": measured},
    )


def long_paths(result: Result) -> Iterator[Exhibit]:
    roles, targets, names = result["role"], result["targets"], result.labels("pattern")
    times = path_costs(result, 1)
    by_role = {role: times[roles == role] for role in ("direct", "scaffold", "interpolation")}
    pairs = [f"{names[a]} → {names[b]}" for a, b in targets[roles == "direct", :2]]
    figure, axes = style.new_figure(size=(6.4, 1.6 + 0.4 * len(pairs)))
    table = {"pair": np.array(pairs)}
    for offset, (role, runs) in zip((-0.2, 0, 0.2), by_role.items(), strict=True):
        interval = mean_interval(runs)
        style.draw_intervals(
            axes, np.arange(len(pairs)) + offset, interval, style.ROLES[role], role
        )
        table |= {f"{role}_{name}": values for name, values in interval._asdict().items()}
    axes.set_yticks(range(len(pairs)), [style.shortened(pair, 30) for pair in pairs])
    axes.set(xlabel="generations after the source: mean and 95% interval")
    axes.set_xlim(left=0)
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=3)
    direct, scaffold, interpolation = (runs.mean(axis=1) for runs in by_role.values())
    lines = []
    for claim, savings in {
        "Scaffolds beat direct": direct - scaffold,
        "Interpolation beats the scaffolds": scaffold - interpolation,
    }.items():
        mean, low, high = mean_interval(savings)
        lines.append(
            f"{claim} in {(savings > 0).sum()} of {len(pairs)} pairs, by {mean:,.0f} generations"
            f" ({low:,.0f} to {high:,.0f}): {direction(low, high)}."
        )
    yield Exhibit("fig7-long-paths", " ".join(lines) + f" ({_reached(result)})", figure, table)

    rows = np.stack([targets[roles == role] for role in ("scaffold", "interpolation")], axis=1)
    shown = rows[:20].ravel()
    figure, axes = style.new_figure(size=(0.72 * rows[0].size + 0.3, 0.93 * len(rows[:20]) + 0.5))
    captions = [names[index].partition("(")[0] if index >= 0 else "" for index in shown]
    colours = style.cell_colours(result.settings)
    style.draw_grids(axes, result["patterns"][shown], captions, colours, rows[0].size)
    axes.set_title("each row: the path that was found, then the interpolation")
    yield Exhibit("fig8-patterns", "The patterns along those paths.", figure)


def ladder(result: Result) -> Iterator[Exhibit]:
    predicted, times = result["predicted"][0, 1:], result["generations"][0, 1:]
    steps, measured = np.arange(1, len(predicted) + 1), trimmed_mean(times)
    figure, axes = style.new_figure()
    slopes = {}
    for label, values, colour in (
        ("predicted", predicted, style.ORANGE),
        ("measured", measured, style.BLUE),
    ):
        fit = stats.linregress(steps, values)
        slopes[label] = fit.slope
        axes.plot(steps, values, "o", c=colour, ms=4, label=f"{label}, slope {fit.slope:+.1f}")
        axes.plot(steps, fit.intercept + fit.slope * steps, c=colour)
    axes.set(xlabel="transition along the ladder", ylabel="generations (trimmed mean)")
    axes.set_title(_reached(result), wrap=True)
    axes.legend()
    centred = steps - steps.mean()
    mean, low, high = mean_interval(centred @ times / (centred @ centred))
    verdict = direction(-high, -low) if slopes["predicted"] > 0 else "no rise is predicted here"
    yield Exhibit(
        "fig9-ladder",
        f"The slope is {slopes['predicted']:+.2f} predicted and {slopes['measured']:+.2f} measured."
        f" Untrimmed, it is {mean:+.2f} ({low:+.2f} to {high:+.2f}); {_reached(result)}."
        f" That times fall where a rise is predicted: {verdict}.",
        figure,
        {"transition": steps, "target": result["pattern"][result["targets"][0, 1:]]}
        | {"predicted": predicted, "measured": measured},
    )
