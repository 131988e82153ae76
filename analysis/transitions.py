"""The targets, the transition matrix with its CSV, and the paper's Figs. 4 and 5, or 2 and 10.

python analysis/transitions.py results/transitions.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.scaffolding import transitions

if __name__ == "__main__":
    script.main(transitions.exhibits)
