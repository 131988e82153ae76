"""Whether a path beats its control, allowing for how many were tried."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

ERROR_RATE = 0.05
_LEAST_VARIANCE = 1 / 12  # where outcomes are whole numbers, a few equal ones prove no certainty


class Gain(NamedTuple):
    mean: float
    low: float
    high: float


def gain(costs: NDArray[Any], control: NDArray[Any], tried: int) -> Gain:
    """How far the mean cost is below the control's.

    Welch's interval, widened by Bonferroni's rule: all `tried` intervals hold together but for
    `ERROR_RATE`. The runs must be fresh, not those that chose the path.
    """
    sizes = np.array([len(costs), len(control)])
    whole = all((sample == sample.round()).all() for sample in (costs, control))
    least = _LEAST_VARIANCE if whole else 1e-100
    squared_errors = np.maximum([costs.var(ddof=1), control.var(ddof=1)], least) / sizes
    freedom = squared_errors.sum() ** 2 / (squared_errors**2 / (sizes - 1)).sum()
    reach = -special.stdtrit(freedom, ERROR_RATE / 2 / tried) * np.sqrt(squared_errors.sum())
    mean = control.mean() - costs.mean()
    return Gain(mean, mean - reach, mean + reach)
