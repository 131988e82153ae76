"""Settling a training's settings and identity, and resuming it."""

from dataclasses import replace
from typing import Any

import numpy as np

from hpc_evo.errors import InputError
from hpc_evo.farm.job import Job
from hpc_evo.problems.own.user_module import absolute, import_afresh
from hpc_evo.results.reader import Result
from hpc_evo.results.record import Record, digest
from hpc_evo.settings.training import RECIPES, TrainSettings
from hpc_evo.studies.train.training import Training, problem_inputs

DYNAMICS = 1
OWN_STEPS = 1500


def run(given: TrainSettings, job: Job) -> Result:
    harvest = Result(given.data).require("harvest")
    recipe = given.recipe(harvest.settings["problem"])
    given = job.seeded(given)
    settings = given.resolved(recipe, **_own_defaults(given, harvest) if "own" in recipe else {})
    if "own" in recipe and settings.network:
        settings = replace(settings, network=absolute(settings.network))
    if settings.optimiser != "sgd" and settings.momentum is not None:
        raise InputError("--momentum applies only to --optimiser sgd")
    if settings.optimiser == "sgd" and settings.momentum is None:
        settings = replace(settings, momentum=RECIPES[recipe].get("momentum", 0.9))
    inputs = problem_inputs(harvest)
    hashes = {name: digest(array) for name, array in inputs.items()}
    parents = {"harvest": harvest.content_hash}
    if "own" in recipe and settings.network:
        hashes["network"] = digest(np.array(import_afresh(settings.network, "network").content()))
    record = Record("train", "train", settings.values(), DYNAMICS, hashes, parents)
    if (old := job.resumable(record, settings)) is not None and old.done.all():
        job.note_complete(old)
        return old
    training = Training(settings, recipe, harvest, record, job)
    job.end_if_dry(training.estimate)
    with job.claimed(record, settings) as old:
        training.run(old)
    return Result(job.out)


def _own_defaults(given: TrainSettings, harvest: Result) -> dict[str, Any]:
    each = len(harvest["individual"]) if "final" in harvest else 1
    batches = max(1, len(harvest["fitness"]) * each // (given.batch or 64))
    is_symbolic = harvest["champions"].dtype.kind == "i"
    # For numbers, in standard deviations of the harvest
    noise = (0.25 if is_symbolic else 1.0) if given.map == "denoiser" else 0.1
    return {"epochs": -(-OWN_STEPS // batches), "noise": noise}
