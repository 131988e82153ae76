"""The studies by name, and running one. Importing this loads none of them."""

import importlib
import os
import shlex
import time
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from hpc_evo import stopping
from hpc_evo.errors import Stopped
from hpc_evo.farm.launcher import Ranks
from hpc_evo.settings.base import Settings, flag
from hpc_evo.settings.genetic import HarvestSettings
from hpc_evo.settings.mapped import CompareSettings, SignatureSettings
from hpc_evo.settings.running import Running
from hpc_evo.settings.targets import PathsSettings, ScaffoldsSettings, TransitionsSettings
from hpc_evo.settings.training import TrainSettings


class Study(NamedTuple):
    """Its code is `run(settings, job)` in the module of the same name."""

    settings: type[Settings]
    writes_folder: bool = False


STUDIES = {
    "transitions": Study(TransitionsSettings),
    "paths": Study(PathsSettings),
    "scaffolds": Study(ScaffoldsSettings, writes_folder=True),
    "harvest": Study(HarvestSettings),
    "train": Study(TrainSettings),
    "signature": Study(SignatureSettings),
    "compare": Study(CompareSettings),
}


def study_module(name: str) -> Any:
    return importlib.import_module(f"hpc_evo.studies.{name}")


def default_out(name: str, settings: Settings) -> Path:
    return Path("results", settings.default_name(name) + ".h5" * (not STUDIES[name].writes_folder))


def command_line(name: str, settings: Settings, out: Path) -> str:
    """The command that remakes a run, but for its seed."""
    words = ["hpc-evo", name]
    for field in fields(settings):
        value, option = getattr(settings, field.name), flag(field.name)
        if value == field.default or field.name == "seed":
            continue
        if isinstance(value, bool):
            words.append(option if value else flag(f"no_{field.name}"))
        elif not isinstance(value, tuple):
            words += [option, str(value)]
        elif settings.declarations()[field.name].repeated:
            words += [word for item in value for word in (option, str(item))]
        else:
            words += [option, *map(str, value)]
    return shlex.join([*words, "--out", str(out)])


def run_study(name: str, settings: Settings, running: Running, ranks: Ranks | None = None) -> Any:
    stopping.set_deadline(time.time() + running.seconds())
    from hpc_evo.farm.crews import usable_cores
    from hpc_evo.farm.job import DryRunEnded, Job

    out = Path(running.out or default_out(name, settings)).expanduser()
    job = Job(
        out=out,
        workers=running.workers or usable_cores(),
        ranks=ranks,
        dry_run=running.dry_run,
        # A requeued job gets its arguments again, and must not throw its own work away.
        overwrite=running.overwrite and not int(os.environ.get("SLURM_RESTART_COUNT", 0)),
        command=command_line(name, settings, out),
    )
    try:
        return study_module(name).run(settings, job)
    except DryRunEnded:
        return None
    except Stopped as stop:
        again = "The same command" + " without --overwrite" * running.overwrite
        raise Stopped(f"{stop}. {again} resumes.") from None
