#!/bin/bash
# sbatch [SLURM OPTIONS] slurm/reproduce.sh [OPTIONS OF hpc-evo reproduce]
# This job harvests. It submits two more, each waiting for the one before: training on a GPU, then
# all the rest and the report. With --until, it is one job that goes that far.
#SBATCH --job-name=reproduce
#SBATCH --ntasks=16
#SBATCH --mem-per-cpu=1000M
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

COMMAND=reproduce
FOR_TRAINING=(--job-name=reproduce-training --ntasks=1 --cpus-per-task=4)
if [[ " ${*,,} " =~ " --until"[\ =]"training " ]]; then
  GPU=1
  submit_options() { echo "${FOR_TRAINING[@]}" "$GPU_REQUEST"; }
elif [[ ! " $* " =~ " --"(until|dry-run) ]]; then
  LAST_OPTIONS=(--until harvests)
  first_launch() {
    local training after=(--parsable --kill-on-invalid-dep=yes --time="$(time_limit)")
    after+=(--export=ALL,HPC_EVO_FOLLOWS=1) # so that --overwrite applies to this job alone
    training=$(PARTITION=${GPU_PARTITION:-$PARTITION} submit "${after[@]}" \
      --dependency="afterok:$SLURM_JOB_ID" "${FOR_TRAINING[@]}" $GPU_REQUEST \
      slurm/reproduce.sh "$@" --until training) || {
      echo "cannot submit the training: see GPU_PARTITION and GPU_REQUEST in slurm/site.sh" >&2
      return 2
    }
    submit "${after[@]}" --dependency="afterok:${training%;*}" --job-name=reproduce-report \
      --ntasks="${SLURM_NTASKS:-1}" slurm/reproduce.sh "$@" --until report
  }
fi
[ -f slurm/common.sh ] || { echo "submit this from the folder that holds slurm/" >&2; exit 2; }
source slurm/common.sh
