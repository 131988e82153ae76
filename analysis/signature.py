"""The paper's Figs. 5 and 7 to 9: novelty and fitness of mutants under each map.

python analysis/signature.py results/signature.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.maps import signature

if __name__ == "__main__":
    script.main(signature.exhibits)
