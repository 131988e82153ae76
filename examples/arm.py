"""A planar arm of length 1 and 100 joints should reach a point, with even joint angles."""

import numpy as np

from hpc_evo.define import Definition, Reals


def fitness(angles, point):
    headings = np.cumsum(angles)
    miss = np.hypot(np.cos(headings).mean() - point[0], np.sin(headings).mean() - point[1])
    return miss + angles.std()


problem = Definition(Reals(100, -0.5, 0.5), fitness, data=(np.array([0.3, 0.5]),), minimise=True)
