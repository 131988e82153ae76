"""A harvest's fitness distribution, sample champions and word lengths, with all champions as CSV.

python analysis/harvest.py results/harvest.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.maps import harvest

if __name__ == "__main__":
    script.main(harvest.exhibits)
