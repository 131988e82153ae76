"""The verdict of an automap run, with its figures. The command draws these itself when it ends.

python analysis/automap.py results/automap-hiff [--out FOLDER]
"""

from hpc_evo.analysis import script
from hpc_evo.analysis.maps import automap

if __name__ == "__main__":
    script.main(automap.exhibits)
