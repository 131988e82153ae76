"""A map's training curves, and the paper's Figs. 3 and 4: the map at work.

python analysis/train.py results/denoiser.h5 [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.maps import train

if __name__ == "__main__":
    script.main(train.exhibits)
