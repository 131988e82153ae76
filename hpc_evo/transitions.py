"""`python -m hpc_evo.transitions`, the same as `hpc-evo transitions`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("transitions")
