"""`python -m hpc_evo.signature`, the same as `hpc-evo signature`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("signature")
