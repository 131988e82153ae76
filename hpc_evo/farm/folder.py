"""The files that one command keeps in a folder. A user may keep others there."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from hpc_evo.errors import InputError
from hpc_evo.results.lock import locked
from hpc_evo.results.reader import Result, result_files


@dataclass
class Folder:
    path: Path
    owner: str  # the command's name
    cleared: bool = False

    def attributes(self, file: Path) -> dict[str, str]:
        """What marks a file as one of ours."""
        return {"part": file.relative_to(self.path).as_posix(), "part_of": self.owner}

    def parts(self, under: Path) -> Iterator[Result]:
        for result in _readable(under):
            mark = self.attributes(result.path)
            if all(result.attributes.get(name) == value for name, value in mark.items()):
                yield result

    def clear(self, *others: Path) -> None:
        """Remove all parts, once. Else a stop would leave new stages beside old ones."""
        if self.cleared:
            return
        with ExitStack() as held:
            ours = {*others, *(result.path for result in self.parts(self.path))}
            for path in ours:
                held.enter_context(locked(path))
            for path in ours:
                path.unlink()
        self.cleared = True

    def check_nothing_built_on(self, old: Result) -> None:
        for result in _readable(self.path):
            if old.content_hash in result.record.parents.values():
                raise InputError(
                    f"{old.path} cannot take more replicates, because {result.path} was planned"
                    " from it: choose another --out"
                )


def _readable(folder: Path) -> Iterator[Result]:
    for path in result_files(folder):
        with suppress(InputError):
            yield Result(path)
