"""Reproduce: every experiment of both papers, in order of dependency."""

from hpc_evo.studies.reproduce.study import run

__all__ = ["run"]
