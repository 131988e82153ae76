"""`python -m hpc_evo.harvest`, the same as `hpc-evo harvest`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("harvest")
