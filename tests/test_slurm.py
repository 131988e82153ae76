"""The job scripts on a real two-node Slurm cluster, which .ci/local-slurm starts."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, assert_same_datasets, finished_tasks, run, wait_until

from hpc_evo.results.reader import Result

pytestmark = pytest.mark.xdist_group("slurm")

HARVEST = "--populations 250 --seed 4"


@pytest.fixture(scope="module")
def slurm():
    in_ci = bool(os.environ.get("CI"))
    if not in_ci and not (os.geteuid() == 0 and shutil.which("slurmctld", path="/usr/sbin")):
        pytest.skip("Slurm tests skipped: they need root and Debian's slurm-wlm")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        env = os.environ | {"LOCAL_SLURM_DIR": f"{folder}/slurm"}

        def local_slurm(*words):
            words = [ROOT / ".ci/local-slurm", *words]
            return subprocess.run(words, env=env, capture_output=True, text=True, timeout=600)

        def call(line, *more):
            finished = local_slurm("run", *line.split(), *more)
            assert finished.returncode == 0, finished.stderr
            return finished.stdout.strip()

        if (up := local_slurm("up")).returncode:
            (pytest.fail if in_ci else pytest.skip)(f"Slurm cannot start here: {up.stderr}")
        yield call
        local_slurm("down")


@pytest.fixture(autouse=True)
def project(in_a_scratch_folder):
    run("init .")


def submit(slurm, script, arguments, *more):
    return slurm(f"sbatch --parsable --nodes 2 --ntasks 3 slurm/{script}.sh {arguments}", *more)


def ended(slurm, job):
    """Slurm's record of the job, once it has left the queue."""
    wait_until(lambda: not slurm("squeue --noheader"), 240)
    record = slurm(f"scontrol show job {job}").split()
    return dict(field.split("=", 1) for field in record if "=" in field)


def log(job):
    return Path(f"slurm-{job}.out").read_text()


def test_an_interrupted_harvest_requeues_and_equals_a_serial_run(slurm):
    job = submit(slurm, "harvest", f"{HARVEST} --overwrite --out", "my results/$(cut).h5")
    wait_until(lambda: finished_tasks("my results/$(cut).h5"))
    slurm(f"scancel --signal USR1 {job}")  # what Slurm sends near the time limit
    run(f"harvest {HARVEST} --workers 1 --out serial.h5")
    record = ended(slurm, job)
    assert (record["JobState"], record["Restarts"], record["NumNodes"]) == ("COMPLETED", "1", "2")
    assert "stopped by SIGUSR1" in log(job) and "already done, 3 MPI ranks" in log(job)
    assert_same_datasets("my results/$(cut).h5", "serial.h5")


def test_a_cancelled_job_stays_cancelled(slurm):
    job = submit(slurm, "harvest", "")
    wait_until(lambda: finished_tasks("results/harvest.h5"))
    slurm(f"scancel {job}")
    record = ended(slurm, job)
    assert (record["JobState"], record["Restarts"]) == ("CANCELLED", "0")
    assert not list(Path().glob(".hpc-evo-*"))


def test_a_job_that_saves_nothing_is_not_requeued(slurm):
    job = submit(slurm, "harvest", "--generations 2000000000 --time-limit 0.01")
    record = ended(slurm, job)
    assert (record["ExitCode"], record["Restarts"]) == ("75:0", "0")
    assert "nothing new was saved" in log(job)


def test_bad_input_and_a_mismatched_launcher_fail_the_job_with_one_message(slurm):
    job = submit(slurm, "transitions", "--replicates 0")
    assert ended(slurm, job)["ExitCode"] == "2:0" and log(job).count("must be at least") == 1
    site = Path("slurm/site.sh")
    site.write_text(site.read_text().replace("--mpi=pmi2 --kill", "--mpi=none --kill"))
    job = submit(slurm, "transitions", "")
    assert ended(slurm, job)["ExitCode"] == "2:0" and log(job).count("does not match") == 1


def test_the_site_file_chooses_the_partition(slurm):
    slurm("scontrol create PartitionName=science Nodes=n1,n2 MaxTime=INFINITE")
    site = Path("slurm/site.sh")
    site.write_text(site.read_text().replace("\nPARTITION=\n", "\nPARTITION=science\n"))
    job = submit(slurm, "transitions", "--patterns 3 --replicates 2")
    moved = ended(slurm, int(job) + 1)
    assert (moved["Partition"], moved["JobState"]) == ("science", "COMPLETED")
    assert Result("results/transitions.h5").read("provenance/launches")["workers"][0] == 3


def test_training_asks_for_a_gpu(slurm):
    run("harvest --populations 30 --generations 10")
    record = ended(slurm, slurm("sbatch --parsable slurm/train.sh --epochs 1"))
    assert record["JobState"] == "COMPLETED" and "gpu" in record["TresPerNode"]
    assert Result("results/denoiser.h5").done.all()


def test_a_job_that_no_signal_reaches_still_saves_before_its_time_limit(slurm):
    job = slurm(
        "sbatch --parsable --ntasks 2 --time 2 --signal CONT@1 --export NONE slurm/harvest.sh"
    )
    wait_until(lambda: Path(f"slurm-{job}.out").exists() and "requeu" in log(job))
    slurm(f"scancel {job}")
    ended(slurm, job)
    assert "stopped by the time limit" in log(job) and "requeuing" in log(job)
