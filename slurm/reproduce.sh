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
if [[ " ${*,,} " =~ " --until"[\ =]"training " ]]; then
  GPU=1
elif [[ ! " $* " =~ " --until"[\ =] ]]; then
  LAST_OPTIONS=(--until harvests)
  first_launch() {
    local options=() option training
    for option; do [ "$option" = --overwrite ] || options+=("$option"); done
    local after=(--parsable --kill-on-invalid-dep=yes --time="$(time_limit)")
    training=$(PARTITION=${GPU_PARTITION:-$PARTITION} submit "${after[@]}" \
      --dependency="afterok:$SLURM_JOB_ID" --job-name=reproduce-training \
      --ntasks=1 --cpus-per-task=4 ${GPU_REQUEST:+"$GPU_REQUEST"} \
      slurm/reproduce.sh "${options[@]}" --until training) || {
      echo "cannot submit the training: see GPU_PARTITION and GPU_REQUEST in slurm/site.sh" >&2
      return 2
    }
    submit "${after[@]}" --dependency="afterok:${training%;*}" --job-name=reproduce-report \
      --ntasks="${SLURM_NTASKS:-1}" slurm/reproduce.sh "${options[@]}" --until report
  }
fi
[ -f slurm/common.sh ] || { echo "submit this from the folder that holds slurm/" >&2; exit 2; }
source slurm/common.sh
