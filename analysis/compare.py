"""The paper's Figs. 6 and 10, and an effect size and a test for each map against direct.

python analysis/compare.py results/compare.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.maps import compare

if __name__ == "__main__":
    script.main(compare.exhibits)
