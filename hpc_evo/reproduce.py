"""`python -m hpc_evo.reproduce`, the same as `hpc-evo reproduce`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("reproduce")
