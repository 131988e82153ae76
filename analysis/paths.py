"""The outcome along each path and at each stage; for tissues, the champions' development.

python analysis/paths.py results/paths.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.scaffolding import paths

if __name__ == "__main__":
    script.main(paths.exhibits)
