"""Judge the shipped best maps as methods: five fresh harvests, each with its own trainings.

python benchmarks/best_map.py FOLDER
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from hpc_evo.results.reader import Result
from hpc_evo.stats.intervals import mean_interval

JOBS = Path(__file__).resolve().parent.parent / "jobs"
SEEDS = range(101, 106)  # none was used while choosing the maps
GENERATIONS = [1, 101, 1000]  # the paper's 0, 100 and 999


def run(job: str, seed: int) -> None:
    words = [job.split("-")[0], "--job", JOBS / f"{job}.toml", "--seed", str(seed)]
    (root / str(seed)).mkdir(parents=True, exist_ok=True)
    subprocess.run([sys.executable, "-m", "hpc_evo", *words], cwd=root / str(seed), check=True)


def after_the_harvest(seed: int) -> None:
    for job in ("train-best", "train-bottleneck-best", "compare-best"):
        run(job, seed)


def shown(samples: np.ndarray) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(*mean_interval(samples))


if __name__ == "__main__":
    root, later = Path(sys.argv[1]), []
    with ThreadPoolExecutor(1) as trainings:  # a GPU trains while the cores harvest
        for seed in SEEDS:
            run("harvest-best", seed)
            later.append(trainings.submit(after_the_harvest, seed))
    for future in later:
        future.result()
    folders = [root / str(seed) / "results" for seed in SEEDS]
    results = [Result(folder / "compare-best.h5") for folder in folders]
    means = np.array([result["best_fitness"][..., GENERATIONS].mean(axis=1) for result in results])
    for name, rows in zip(results[0].labels("map"), means.transpose(1, 2, 0), strict=True):
        print(f"| {name} |", " | ".join(map(shown, rows)), "|")
    champions = np.array([Result(folder / "harvest-best.h5")["fitness"] for folder in folders])
    print("champions:", shown(champions.mean(axis=1)), "best:", shown(champions.max(axis=1)))
