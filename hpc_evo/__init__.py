"""Replicate evolutionary experiments, the same on a laptop and on a cluster.

Problems are defined with `hpc_evo.define`, and run from Python with `hpc_evo.api`.
"""

__version__ = "0.1.0"
