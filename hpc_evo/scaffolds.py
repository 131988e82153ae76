"""`python -m hpc_evo.scaffolds`, the same as `hpc-evo scaffolds`."""

from hpc_evo.cli.main import main

if __name__ == "__main__":
    main("scaffolds")
