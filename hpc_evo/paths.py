"""`python -m hpc_evo.paths`, the same as `hpc-evo paths`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("paths")
