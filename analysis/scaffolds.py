"""A scaffold search's ranking, or the paper's Figs. 6 to 9 and 11 to 13, by the job's experiment.

python analysis/scaffolds.py results/scaffolds-long-paths [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.scaffolding import scaffolds

if __name__ == "__main__":
    script.main(scaffolds.exhibits)
