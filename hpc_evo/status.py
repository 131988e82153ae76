"""`python -m hpc_evo.status`, the same as `hpc-evo status`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("status")
