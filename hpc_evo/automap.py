"""`python -m hpc_evo.automap`, the same as `hpc-evo automap`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("automap")
