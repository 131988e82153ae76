"""All that a problem file needs."""

from hpc_evo.problems.definition import Bits, Categories, Definition, Reals

__all__ = ["Bits", "Categories", "Definition", "Reals"]
