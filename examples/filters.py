"""Design a digital filter with a wanted response. SciPy makes this a plain Python fitness."""

import numpy as np
from scipy import signal

from hpc_evo.define import Definition, Reals


def response(taps):
    return abs(signal.freqz(taps, worN=16)[1])


problem = Definition(
    Reals(6, -1, 1),
    lambda taps, wanted: np.sqrt(np.mean((response(taps) - wanted) ** 2)),
    minimise=True,
    targets=lambda rng: response(rng.uniform(-1, 1, 6)),
    interpolate=lambda start, end, share: start + share * (end - start),
    settings={"threshold": 0.1, "population": 30, "max_generations": 200},
)
