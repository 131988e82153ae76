"""How well the paper's power law ranks transitions, from short runs.

python analysis/early_estimate.py results/transitions-early.h5 results/transitions.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.scaffolding import early_estimate

if __name__ == "__main__":
    script.main(early_estimate.exhibits, files=2)
