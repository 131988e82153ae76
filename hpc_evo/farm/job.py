"""A job: runs each stage of a study into its file, resuming whatever is there."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hpc_evo import stopping, text
from hpc_evo.errors import InputError, JobError, Stopped
from hpc_evo.farm.crews import Crew, ProcessCrew, RemoteCrew, usable_cores
from hpc_evo.farm.dispatch import Dispatcher
from hpc_evo.farm.estimate import estimate
from hpc_evo.farm.launcher import Ranks
from hpc_evo.farm.stage import Stage
from hpc_evo.results.create import check_room, copy_results, file_size, new_file
from hpc_evo.results.lock import locked
from hpc_evo.results.reader import Result, result_files
from hpc_evo.results.record import Record
from hpc_evo.results.writer import Writer
from hpc_evo.settings.base import Settings

AnySettings = TypeVar("AnySettings", bound=Settings)


class DryRunEnded(Exception):
    """The first unfinished stage has been estimated; later ones would depend on its results."""


@dataclass(frozen=True)
class Job:
    out: Path
    workers: int = field(default_factory=usable_cores)
    ranks: Ranks | None = None
    dry_run: bool = False
    overwrite: bool = False
    record_failures: bool = False
    check_only: bool = False  # end, silently, where the work would begin
    command: str = ""  # remakes the results; recorded in each file
    command_seed: int | None = None  # where stages derive seeds of their own from it
    name: str = ""  # of the command
    cleared: list[Path] = field(default_factory=list)  # shared by all parts of a job
    within: Path | None = None  # the folder of the study that this job is a part of

    def part(self, name: str) -> "Job":
        """The job for one file or sub-folder of a study that writes a folder."""
        if self.out.is_file():
            raise InputError(f"{self.out} is a file, and this study writes a folder")
        return replace(self, out=self.out / name, within=self.within or self.out)

    def clear_outdated(self) -> None:
        """With `overwrite`, before the first work in a folder: remove all that it will replace.

        Else a stop would leave new stages beside old ones.
        """
        if self.overwrite and self.within and not self.cleared:
            with ExitStack() as held:
                ours = list(self._parts_in(self.within))
                for path in ours:
                    held.enter_context(locked(path))
                for path in ours:
                    path.unlink()
            self.cleared.append(self.within)

    def seeded(self, settings: AnySettings) -> AnySettings:
        """With a seed: the user's, else that of the results to resume, else a new one."""
        if settings.seed is not None:
            return settings
        earlier = self._parts_in(self.out) if self.out.is_dir() else [self.out]
        for path in [] if self.overwrite else earlier:
            with suppress(InputError):
                return replace(settings, seed=Result(path).settings["seed"])
        return replace(settings, seed=secrets.randbelow(2**32))

    def attributes(self, seed: int) -> dict[str, str]:
        """How the file came about: the command that remakes it, and its place in a folder."""
        part = {"part": self.out.relative_to(self.within).as_posix()} if self.within else {}
        seed = seed if self.command_seed is None else self.command_seed
        return {"command": f"{self.command} --seed {seed}", **part}

    def _parts_in(self, folder: Path) -> Iterator[Path]:
        """The files that this command made for this folder; a user may keep others there."""
        for path in result_files(folder):
            with suppress(InputError):
                recorded = Result(path).attributes
                same_command = recorded["command"].startswith(f"hpc-evo {self.name} ")
                if (
                    same_command
                    and recorded.get("part") == path.relative_to(self.within or folder).as_posix()
                ):
                    yield path

    @property
    def size(self) -> int:
        return self.ranks.workers + 1 if self.ranks else self.workers

    def run(self, stage: Stage) -> Result:
        """Bring the stage's file to its end, or raise `Stopped`."""
        _check_memory(stage, 1 if self.ranks else min(self.workers, stage.layout.task_count))
        with ExitStack() as held:
            # A finished file needs no lock, so it may lie in a folder that is read-only.
            old = self.resumable(stage.record, stage.settings)
            if old is not None and _finished(old, stage).all() and not _must_grow(old, stage):
                self.note_complete()
                return old
            if self.check_only:
                raise DryRunEnded
            if self.dry_run:
                done = None if old is None else _finished(old, stage)
                print(f"{self.out}\n{estimate(stage, done, self.size)}")
                if self.within:
                    print("  This is one stage: any later ones are planned from its results.")
                raise DryRunEnded
            if old is None or _must_grow(old, stage):
                check_room(self.out, file_size(stage.layout, stage.inputs))
            self.clear_outdated()
            held.enter_context(locked(self.out))
            old = self.resumable(stage.record, stage.settings)
            with suppress(*[JobError] * self.record_failures):
                stage.warm_up()
            return self._compute(stage, self._prepared(stage, old))

    def note_complete(self) -> None:
        if not self.check_only:
            text.say(f"{self.out} is complete: nothing to do")

    def resumable(self, record: Record, settings: Settings) -> Result | None:
        """The existing file, if it is this same run; any other is refused."""
        if not self.out.exists():
            return None
        try:
            old = Result(self.out)
        except InputError as error:
            raise InputError(f"{error}; it was left alone: choose another --out") from None
        if self.overwrite and old.record.study == record.study:
            return None
        if differences := old.record.differences(record, settings.free()):
            raise InputError(
                f"{self.out} holds another run: {'; '.join(differences)}."
                " Choose another --out"
                + ", or replace it with --overwrite"
                * (old.record.study == record.study)
            )
        return old

    def _prepared(self, stage: Stage, old: Result | None) -> Result:
        if old is None or _must_grow(old, stage):
            if old is not None:
                self._check_nothing_built_on(old)
            attributes = self.attributes(stage.settings.seed)
            with new_file(self.out, stage.layout, stage.record, stage.inputs, attributes) as file:
                if old is not None:
                    copy_results(old, file, stage.layout)
        return Result(self.out)

    def _check_nothing_built_on(self, old: Result) -> None:
        for path in result_files(self.within) if self.within else []:
            with suppress(InputError):
                if old.content_hash in Result(path).record.parents.values():
                    break
        else:
            return
        raise InputError(
            f"{self.out} cannot take more replicates, because {path} was planned from it:"
            " choose another --out"
        )

    def _compute(self, stage: Stage, result: Result) -> Result:
        began, done = time.monotonic(), _finished(result, stage)
        resumed = f", {done.sum():,} already done" if done.any() else ""
        crew = f"{self.size} " + ("MPI rank" if self.ranks else "worker") + "s" * (self.size > 1)
        text.say(f"{self.out}: {done.size:,} tasks{resumed}, {crew}, seed {stage.settings.seed}")
        identity = stage.record.identity(stage.settings.free())
        checkpoints = self.out.absolute().with_name(f".{self.out.name}.{identity[:16]}.tasks")
        mpi = self.ranks.library if self.ranks else "none"
        with (
            closing(Writer(result, stage.layout, self.size, mpi)) as writer,
            self._crews(stage) as crews,
        ):
            Dispatcher(stage, crews, writer, done, checkpoints, self.record_failures).run()
        if not (done := _finished(result, stage)).all():
            saved = f"{done.sum():,} of {done.size:,} tasks saved in {self.out}"
            raise Stopped(f"{stopping.reason()}, with {saved}")
        shutil.rmtree(checkpoints, ignore_errors=True)
        failed = f"; {result.failed.sum():,} tasks failed" * bool(result.failed.any())
        text.say(f"{self.out}: finished in {text.duration(time.monotonic() - began)}{failed}")
        return result

    @contextmanager
    def _crews(self, stage: Stage) -> Iterator[list[Crew]]:
        others = [RemoteCrew(self.ranks.workers, self.ranks.executor)] if self.ranks else []
        size = 1 if self.ranks else min(self.workers, stage.layout.task_count)
        with closing(ProcessCrew(size) if size > 1 and stage.in_python else Crew(size)) as own:
            yield [*others, own]


def _must_grow(result: Result, stage: Stage) -> bool:
    axis = stage.layout.grows
    return axis is not None and len(result.read(axis)) < len(stage.layout.axes[axis])


def _finished(result: Result, stage: Stage) -> NDArray[np.bool_]:
    """Which of the stage's tasks the file holds; it may have more replicates, or fewer."""
    shape = stage.layout.task_shape
    done = result.done[tuple(map(slice, shape))]
    gaps: Any = [(0, wanted - held) for wanted, held in zip(shape, done.shape, strict=True)]
    return np.pad(done, gaps)


def _check_memory(stage: Stage, at_once: int) -> None:
    needed = at_once * stage.memory + 2 * stage.layout.task_count
    if needed > (total := os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")):
        raise InputError(
            f"this run needs about {text.size(needed)} of memory,"
            f" and the machine has {text.size(total)}"
        )
