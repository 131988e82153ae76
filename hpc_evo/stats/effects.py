"""Comparing two groups of replicates."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from hpc_evo.stats.intervals import difference_interval


class Effect(NamedTuple):
    difference: float  # of the means, with its 95% interval
    low: float
    high: float
    superiority: float  # the chance that a replicate beats one of the control's, ties as half
    p: float  # Welch's t-test, two-sided: a rank test can find nothing in three replicates


def effect(sample: NDArray[Any], control: NDArray[Any]) -> Effect:
    superiority = stats.mannwhitneyu(sample, control).statistic / (len(sample) * len(control))
    with warnings.catch_warnings(action="ignore"):  # equal or single values give NaN
        test = stats.ttest_ind(sample, control, equal_var=False)
    return Effect(
        *difference_interval(sample, control), superiority, np.nan_to_num(test.pvalue, nan=1)
    )


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjusted so that the chance of any false finding stays at the stated level."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
