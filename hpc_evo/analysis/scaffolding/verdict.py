"""What a scaffold study found, in numbers and words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hpc_evo.results.outcomes import (
    at_last_stage,
    cost_sign,
    effort,
    is_timed,
    outcome_label,
    path_costs,
)
from hpc_evo.results.reader import Result
from hpc_evo.stats.gains import ERROR_RATE, gain

Row = dict[str, Any]
_SHOWN_ROWS = 40
_SURE = 0.95  # the share of direct runs that must reach the target for a "no"


def ranking(result: Result) -> list[Row]:
    """Every path with its gain on the direct one, best first within each question."""
    timed, first, roles = is_timed(result), result["first_stage"], result["role"]
    costs, questions, predicted = path_costs(result, first), result["question"], result["predicted"]
    lengths, tried = (result["targets"] >= 0).sum(axis=1), int((roles == "scaffold").sum())
    reached = at_last_stage(result, "reached").mean(axis=1) if timed else None
    baselines = {
        (q, role): costs[i] for i, (q, role) in enumerate(zip(questions, roles, strict=True))
    }
    titles, rows, sign = result.labels("path"), [], cost_sign(result)
    for i in np.lexsort((costs.mean(axis=1), questions)):
        stages = predicted[i, first[i] : lengths[i]]
        row = {"question": questions[i], "path": titles[i], "role": roles[i], "index": i}
        row["predicted"] = stages.sum() if timed else stages[-1]
        row["mean"] = sign * costs[i].mean()
        if reached is not None:
            row["reached"] = reached[i]
        for control, prefix in (("direct", ""), ("alone", "over_alone_")):
            runs = baselines.get((questions[i], control))
            found = (
                [np.nan] * 3 if runs is None or roles[i] == control else gain(costs[i], runs, tried)
            )
            row |= dict(zip((f"{prefix}gain", f"{prefix}low", f"{prefix}high"), found, strict=True))
        row["helps"] = roles[i] == "scaffold" and row["low"] > 0
        rows.append(row)
    return rows


def _number(value: float, timed: bool, sign: str = "") -> str:
    return (
        ""
        if np.isnan(value)
        else f"{value:{sign},.0f}"
        if timed and abs(value) > 99
        else f"{value:{sign}.3g}"
    )


def _table(rows: list[Row], timed: bool) -> Iterator[str]:
    width = max(4, *(len(row["path"]) for row in rows[:_SHOWN_ROWS]))
    yield f"  {'path':{width}}  {'role':13} predicted  measured  gain on direct"
    for row in rows[:_SHOWN_ROWS]:
        predicted, measured = (_number(row[key], timed) for key in ("predicted", "mean"))
        line = f"  {row['path']:{width}}  {row['role']:13} {predicted:>9} {measured:>9}"
        if not np.isnan(row["gain"]):
            gains = (_number(row[key], timed, "+") for key in ("gain", "low", "high"))
            line += "  {} ({} to {})".format(*gains)
        if row.get("reached", 1) < 1:
            line += f"  only {row['reached']:.1%} reached it"
        yield line
    if len(rows) > _SHOWN_ROWS:
        yield f"  and {len(rows) - _SHOWN_ROWS:,} more, which the report has as CSV"


def _verdict(result: Result, rows: list[Row]) -> Iterator[str]:
    timed, scaffolds = is_timed(result), [row for row in rows if row["role"] == "scaffold"]
    searched, checked = int(result["inputs/search_effort"]), effort(result)
    unit = "updates" if "updates" in result.settings else "generations"
    yield f"The search took {searched:,} {unit}, and these fresh runs {checked:,}."
    if censored := [
        row for row in rows if row["role"] == "direct" and row.get("reached", 1) < _SURE
    ]:
        yield (
            f"Only {censored[0]['reached']:.0%} of direct runs reached the target, so their time"
            " is a lower bound and gains are understated. Raise --max-generations."
        )
        if not any(row["helps"] for row in scaffolds):
            best = max(scaffolds, key=lambda row: row["reached"])
            yield f"Undecided. The most runs reached it by {best['path']}: {best['reached']:.0%}."
            return
    if not (helpful := [row for row in scaffolds if row["helps"]]):
        yield f"No scaffold helps: of {len(scaffolds)} tried, none is clearly better than direct."
        if len(result["replicate"]) < 10:
            yield "  So few replicates can show only a very large gain."
        elif (most := max(row["high"] for row in scaffolds)) > 0:
            yield f"  A gain of up to {_number(most, timed)} could have been missed."
        return
    best = max(helpful, key=lambda row: row["gain"])
    yield f"{len(helpful)} of {len(scaffolds)} scaffolds help. The largest gain is {best['path']}:"
    if timed:
        share = best["gain"] / (best["mean"] + best["gain"])
        reuses = (searched + checked) / np.array([best["gain"], best["high"], best["low"]])
        yield f"  it saves {best['gain']:,.0f} generations, {share:.0%} of direct's;"
        yield "  {:,.0f} reuses would repay the cost ({:,.0f} to {:,.0f}).".format(*reuses)
    else:
        runs = (searched + checked) / result["updates"][best["index"]].clip(min=0).sum()
        yield f"  better by {best['gain']:.3g} in the same time. Reuse saves no time;"
        yield f"  the cost would have paid for {runs:,.0f} runs of that path."
    if best["over_alone_low"] <= 0:
        yield "  It is not clearly better than the target alone, from random genomes."


def findings(result: Result) -> str:
    if "direct" not in result.labels("role"):
        return f"Draw the figure with: python analysis/scaffolds.py {result.path.parent}"
    rows, timed = ranking(result), is_timed(result)
    measure = "Mean generations after the source" if timed else f"Mean {outcome_label(result)}"
    if timed and not result["first_stage"].any():
        measure = "Mean generations from random genomes"
    tried = sum(row["role"] == "scaffold" for row in rows)
    heading = (
        f"{measure}, over {len(result['replicate']):,} fresh runs. Intervals are widened"
        f" for {tried} tried, to hold together {1 - ERROR_RATE:.0%} of the time."
    )
    lines = [heading, *_table(rows, timed), *_verdict(result, rows)]
    if result.settings["experiment"] != "search":
        lines.append("That judges each path alone; the figure of `hpc-evo report` pools them.")
    return "\n".join(lines)
