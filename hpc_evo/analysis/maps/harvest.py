"""What a harvest holds."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from hpc_evo.analysis import style
from hpc_evo.analysis.exhibit import Exhibit
from hpc_evo.analysis.maps.genomes import as_text, genome_columns
from hpc_evo.results.reader import Result
from hpc_evo.stats.intervals import mean_interval

SAMPLES = 7


def exhibits(path: Path) -> Iterator[Exhibit]:
    result = Result(path).require("harvest")
    champions, fitness = result["champions"], result["fitness"]
    yield distribution(result, champions, fitness)
    ranks = np.unique(np.linspace(0, len(fitness) - 1, SAMPLES).round().astype(int))
    shown = np.argsort(-fitness, kind="stable")[ranks]
    yield samples(result, shown, champions[shown], fitness[shown])
    if result.settings["problem"] == "scrabble":
        yield word_lengths(result, champions)


def distribution(result: Result, champions: NDArray[Any], fitness: NDArray[Any]) -> Exhibit:
    figure, axes = style.new_figure()
    finite = fitness[np.isfinite(fitness)]
    bins: Any = 40
    if len(finite) and (finite == finite.round()).all() and np.ptp(finite) < 100:
        bins = np.arange(finite.min() - 0.5, finite.max() + 1)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.hist(finite, bins, color=style.BLUE)
    axes.set(xlabel="champion's fitness", ylabel="populations")
    axes.set_title(f"after {result.settings['generations']:,} generations")
    mean, low, high = mean_interval(fitness)
    return Exhibit(
        "champions",
        f"{len(fitness):,} champions have a fitness of {mean:.4g} ± {fitness.std():.3g} (sd);"
        f" the mean's 95% interval is {low:.4g} to {high:.4g},"
        f" and the range {fitness.min():.4g} to {fitness.max():.4g}.",
        figure,
        {"population": np.arange(len(fitness)), "fitness": fitness}
        | genome_columns(result, champions, "champion"),
    )


def samples(result: Result, shown: Any, champions: NDArray[Any], fitness: NDArray[Any]) -> Exhibit:
    texts = as_text(result, champions)
    lines = [f"{score:10.4g}  |{text}|" for score, text in zip(fitness, texts, strict=True)]
    return Exhibit(
        "samples",
        "\n".join(["Champions at even steps from the highest fitness to the lowest:", *lines]),
        table={"population": shown, "fitness": fitness, "champion": texts},
    )


def word_lengths(result: Result, champions: NDArray[Any]) -> Exhibit:
    words = set(result.read("inputs/words").tobytes().decode().split())
    tokens = Counter(token for text in as_text(result, champions) for token in text.split())
    lengths = np.arange(1, max(map(len, tokens), default=1) + 1)
    valid, other = np.zeros((2, len(lengths)), int)
    for token, count in tokens.items():
        (valid if token in words else other)[len(token) - 1] += count
    figure, axes = style.new_figure()
    axes.bar(lengths, valid / len(champions), color=style.BLUE, label="words")
    bottom = valid / len(champions)
    axes.bar(lengths, other / len(champions), bottom=bottom, color=style.ORANGE, label="not words")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="letters", ylabel="tokens in a champion")
    axes.legend()
    return Exhibit(
        "word-lengths",
        f"A champion has {valid.sum() / len(champions):.1f} words, of"
        f" {valid @ lengths / max(valid.sum(), 1):.2f} letters on average;"
        f" the harvest has {len(words & tokens.keys()):,} different ones.",
        figure,
        {"length": lengths, "words": valid, "other_tokens": other},
    )
