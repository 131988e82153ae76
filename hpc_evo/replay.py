"""`python -m hpc_evo.replay`, the same as `hpc-evo replay`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("replay")
