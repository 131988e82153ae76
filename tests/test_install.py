"""The package, installed outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, finished_tasks


def call(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, timeout=300, **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs(origin):
    litter = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "*.h5")
    source = shutil.copytree(ROOT, Path("source").absolute(), symlinks=True, ignore=litter)
    if origin == "wheel":
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", source)
        (package,) = Path("dist").glob("*.whl")
    else:
        git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org")
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "test"]):
            call(*git, *step)
        package = f"git+{source.as_uri()}"
    options = ["-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    call(sys.executable, "-m", "pip", "install", *options, package)
    shutil.rmtree(source)

    env = os.environ | {"PYTHONPATH": str(Path("site").absolute())}
    where = "import hpc_evo; print(hpc_evo.__file__)"
    found = call(sys.executable, "-c", where, env=env, capture_output=True, text=True).stdout
    assert found.startswith(env["PYTHONPATH"])
    call("site/bin/hpc-evo", "transitions", "--patterns", 2, "--replicates", 2, env=env)
    assert finished_tasks("results/transitions.h5") == 4
    call("site/bin/hpc-evo", "harvest", "--populations", 2, "--generations", 5, env=env)
    call("site/bin/hpc-evo", "init", "project", env=env)
    assert Path("site/hpc_evo/problems/data/words.copyright").exists()
    for name in ("jobs/harvest-cheap.toml", "slurm/site.sh", "analysis/harvest.py"):
        assert Path("project", name).exists()


def test_a_run_imports_nothing_heavy():
    program = (
        "import sys; from hpc_evo.cli.app import run_command;"
        "run_command('transitions --patterns 2 --replicates 1'.split(), None);"
        "print(*sys.modules)"
    )
    loaded = set(call(sys.executable, "-c", program, capture_output=True, text=True).stdout.split())
    assert "numba" in loaded
    assert not loaded & {"matplotlib", "mpi4py.MPI", "scipy.stats", "torch"}
