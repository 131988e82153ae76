"""`python -m hpc_evo.train`, the same as `hpc-evo train`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("train")
