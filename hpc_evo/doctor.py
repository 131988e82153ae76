"""`python -m hpc_evo.doctor`, the same as `hpc-evo doctor`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("doctor")
