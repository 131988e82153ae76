"""`python -m hpc_evo.init`, the same as `hpc-evo init`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("init")
