"""`python -m hpc_evo.compare`, the same as `hpc-evo compare`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("compare")
