"""Job files: TOML with one key for each flag."""

import difflib
import tomllib
from dataclasses import fields
from pathlib import Path
from typing import Any, get_origin

from cyclopts import CycloptsError, Token

from hpc_evo.cli.conversion import converted
from hpc_evo.errors import InputError
from hpc_evo.settings.base import Declared
from hpc_evo.settings.running import Running
from hpc_evo.text import read_text


class Swept(list[Any]):
    """The values that a job file lists for a setting which takes one."""


def read_job_file(path: Path, command: str, *classes: type[Declared]) -> dict[str, Any]:
    """The file's values, converted as the same flags would be."""
    try:
        table = tomllib.loads(read_text(path, "job file"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    if not table:
        raise InputError(f"{path} sets nothing; for the defaults, leave out --job")
    kinds = {field.name: field.type for declared in classes for field in fields(declared)}
    values = {}
    for key, value in table.items():
        name = key.lower().lstrip("-").replace("-", "_")
        if name not in kinds:
            close = difflib.get_close_matches(name, kinds, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"see `hpc-evo {command} --help`"
            raise InputError(f"{path}: {key!r} is not a setting of {command}; {hint}")
        if name in values:
            raise InputError(f"{path} sets {name} twice")
        if value == []:
            raise InputError(f"{path}: {key} lists no value")
        if (
            name == "path"
            and isinstance(value, list)
            and len(value) > 1
            and not any(isinstance(item, list) or "," in str(item) for item in value)
        ):
            raise InputError(
                f"{path}: write path = [{value}] for one path, or [[a], [b]] for several"
            )
        if isinstance(value, list) and get_origin(kinds[name]) is not tuple:
            if name in Running.declarations():
                raise InputError(f"{path}: {key} takes one value")
            values[name] = Swept(_converted(kinds[name], item, f"{path}: {key}") for item in value)
        else:
            values[name] = _converted(kinds[name], value, f"{path}: {key}")
    return values


def _converted(kind: Any, value: Any, where: str) -> Any:
    items = value if isinstance(value, list) else [value]
    if isinstance(value, dict) or (isinstance(value, list) and get_origin(kind) is not tuple):
        raise InputError(f"{where} takes one value")
    words = [",".join(map(str, item)) if isinstance(item, list) else str(item) for item in items]
    try:
        return converted(kind, [Token(value=word) for word in words])
    except (CycloptsError, ValueError) as error:
        raise InputError(f"{where}: {str(error).splitlines()[-1]}") from None
