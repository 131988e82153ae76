"""The verdict of an automap run, with its figures. The command draws these itself when it ends.

python analysis/automap.py results/automap-hiff [--out FOLDER]
"""

from hpc_evo.analysis import automap, script

if __name__ == "__main__":
    script.main(automap.exhibits)
