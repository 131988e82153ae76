"""Whether a learned map helps on a user's problem, per generation and at equal evaluations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit, from_rows
from hpc_evo.analysis.maps.curves import curves
from hpc_evo.errors import InputError
from hpc_evo.results.reader import Result
from hpc_evo.stats.intervals import mean_interval

REPEATS_FOR_A_VERDICT = 5
CHOSEN = "the learned map"
CONTROLS = (
    "one long direct run",
    "the harvest's best",
    "direct, from the harvest",
    "sampling through the map",
)


def _repeats(folder: Path) -> list[Path]:
    ends = sorted(folder.glob("repeat-*/long-direct.h5"))
    if not ends:
        raise InputError(f"{folder} holds no finished repeat of automap")
    return [end.parent for end in ends]


def _outcomes(repeat: Path) -> tuple[str, int, dict[str, float]]:
    """The map that tuning chose, the evaluations charged, and the mean best fitness of each arm."""
    arms, long = (
        Result(repeat / name).require("automap") for name in ("controls.h5", "long-direct.h5")
    )
    names, sign, means = arms.labels("map"), arms.sign, arms["fitness"].mean(axis=1)
    harvests = [
        Result(repeat / f"{name}.h5").require() for name in arms.record.parents if "harvest" in name
    ]
    controls = (
        sign * (sign * long["fitness"]).max(),
        sign * max((sign * harvest["fitness"]).max() for harvest in harvests),
        *means[-2:],
    )
    scores = {CHOSEN: means[names.index(names[-1])]} | dict(zip(CONTROLS, controls, strict=True))
    return (
        names[-1],
        int(long["inputs/budget"]),
        scores | dict(zip(names[:-2], means, strict=False)),
    )


def _judged(gains: Any) -> str:
    mean, low, high = mean_interval(gains)
    if len(gains) < REPEATS_FOR_A_VERDICT:
        return f"{mean:+.4g}"
    word = "better" if low > 0 else "worse" if high < 0 else "undecided"
    return f"{mean:+.4g} ({low:+.4g} to {high:+.4g}): {word}"


def exhibits(folder: Path) -> Iterator[Exhibit]:
    repeats = _repeats(folder)
    chosen, charged, outcomes = zip(*map(_outcomes, repeats), strict=True)
    compared = [Result(repeat / "compare.h5").require("compare") for repeat in repeats]
    first, sign = compared[0], compared[0].sign
    best = np.stack([result["best_fitness"].mean(axis=1) for result in compared], axis=1)
    yield from curves(first, "per-generation", best, "generation", "best fitness")

    table = from_rows(outcomes)
    interval = mean_interval(np.array(list(table.values())))
    figure, axes = style.new_figure(size=(6.6, 1.4 + 0.33 * len(table)))
    for row, name in enumerate(table):
        colour = style.MAPS.get(name, style.RED if name == CHOSEN else style.BLACK)
        style.draw_intervals(axes, [row], (ends[[row]] for ends in interval), colour)
    axes.set_yticks(range(len(table)), list(table))
    axes.invert_yaxis()
    better = "lower" if sign < 0 else "higher"
    axes.set(xlabel=f"best fitness ({better} is better), over {len(repeats)} repeats")

    ends = np.array([result["fitness"].mean(axis=1) for result in compared])
    places = [first.labels("map").index(name) for name in chosen]
    by_generation = _judged(sign * (ends[range(len(ends)), places] - ends[:, 0]))
    rivals = [name for name in (*CONTROLS, "pca") if name in table]
    gains = {name: sign * (table[CHOSEN] - table[name]) for name in rivals}
    lines = [
        f"Tuning chose: {', '.join(chosen)}. Its gain, with 95% intervals over the repeats,",
        f"  on direct after {best.shape[2] - 1:,} generations: {by_generation}",
        f"It reaches {table[CHOSEN].mean():.4g} for {np.mean(charged):,.0f} evaluations in all:",
        *(f"  on {name} ({table[name].mean():.4g}): {_judged(gains[name])}" for name in rivals),
    ]
    unbeaten = [name for name in CONTROLS if not mean_interval(gains[name]).low > 0]
    if len(repeats) < REPEATS_FOR_A_VERDICT:
        lines.append(f"No verdict on the method: that takes --repeats {REPEATS_FOR_A_VERDICT}.")
    elif unbeaten:
        lines.append(
            f"Verdict: at equal evaluations it does not clearly beat {'; '.join(unbeaten)}."
        )
    else:
        lines.append("Verdict: at equal evaluations it beats every control.")
    yield Exhibit(
        "equal-evaluations",
        "\n".join(lines),
        figure,
        {"repeat": [r.name for r in repeats], "map": chosen, **table},
    )
