"""`python -m hpc_evo`, the same as `hpc-evo`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main()
