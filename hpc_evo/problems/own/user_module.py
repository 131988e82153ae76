"""Importing a user's file afresh, with the helper files that it imports."""

import hashlib
import importlib
import importlib.util
import json
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from hpc_evo.errors import InputError
from hpc_evo.problems.own.blame import blame, is_users

_helpers_seen: set[str] = set()


class UserModule(NamedTuple):
    name: str
    value: Any  # what has that name
    modules: list[ModuleType]  # itself first, then its helpers

    def content(self, *more: Any) -> str:
        """All that decides what it computes: its sources, and a hash of the data in them."""
        data = hashlib.sha256()
        scopes = [
            {k: v for k, v in vars(m).items() if not k.startswith("__")} for m in self.modules
        ]
        for part in _plain_data([self.name, scopes, more], set()):
            data.update(part)
        files = [Path(str(module.__file__)) for module in self.modules]
        sources = [file.read_bytes().decode(errors="replace").replace("\0", "") for file in files]
        return json.dumps({"sources": sources, "data": data.hexdigest()})


def _plain_data(value: Any, seen: set[int]) -> Iterator[bytes]:
    if isinstance(value, int | float | complex | str | bytes | np.generic):
        yield repr(value).encode()
    elif id(value) in seen:
        return
    elif isinstance(value, list | tuple | dict):
        seen.add(id(value))
        for item in [*value.keys(), *value.values()] if isinstance(value, dict) else value:
            yield from _plain_data(item, seen)
    elif isinstance(value, set | frozenset):
        yield from sorted(b"".join(_plain_data(item, seen)) for item in value)
    elif hasattr(value, "__array__") and not isinstance(value, type | ModuleType):
        array = np.asarray(value)
        yield repr(array.tolist()).encode() if array.dtype.hasobject else array.tobytes()
    else:
        seen.add(id(value))
        for held in _held_by(getattr(value, "py_func", value)):
            yield from _plain_data(held, seen)


def _held_by(value: Any) -> list[Any]:
    """The data inside a user's closure or object, which no variable of a module shows."""
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__self__]
    if isinstance(value, FunctionType) and is_users(value.__code__.co_filename):
        return [value.__defaults__, *(cell.cell_contents for cell in value.__closure__ or ())]
    made_in = getattr(sys.modules.get(type(value).__module__), "__file__", None)
    return [vars(value)] if is_users(made_in) and hasattr(value, "__dict__") else []


def absolute(reference: str) -> str:
    """A reference that works from any folder."""
    is_file = re.search(r"\.py(:\w+)?$", reference)
    return str(Path(reference).expanduser().absolute()) if is_file else reference


def import_afresh(reference: str, default_name: str) -> UserModule:
    """`FILE.py` or an importable module, with `:NAME` if it is not `default_name`."""
    where, _, name = (
        reference.rpartition(":") if ":" in Path(reference).name else (reference, "", "")
    )
    path = _source_of(where)
    # Whatever lies beside it is imported anew, so an edited helper is never stale.
    for known, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        beside = is_users(file) and Path(str(file)).parent == path.parent
        if (beside or known in _helpers_seen) and "__main__" not in known:
            del sys.modules[known]
    before, module = set(sys.modules), ModuleType(f"_hpc_evo_{path.stem}")
    module.__file__, module.__package__ = (
        str(path),
        "" if where.endswith(".py") else where.rpartition(".")[0],
    )
    sys.modules[module.__name__] = module
    if where.endswith(".py"):  # first, as for a script: another problem may have like-named helpers
        sys.path[:] = dict.fromkeys([str(path.parent), *sys.path])
    importlib.invalidate_caches()
    wrote_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(blame(error, str(path))) from None
    finally:
        sys.dont_write_bytecode = wrote_bytecode
        new = sorted(set(sys.modules) - before - {module.__name__})
        helpers = [
            n for n in new if is_users(getattr(sys.modules[n], "__dict__", {}).get("__file__"))
        ]
        helpers = [n for n in helpers if Path(str(sys.modules[n].__file__)).is_file()]
        _helpers_seen.update(helpers)
    if not hasattr(module, name or default_name):
        raise InputError(f"{path} does not define `{name or default_name}`")
    return UserModule(
        name or default_name,
        getattr(module, name or default_name),
        [module, *map(sys.modules.__getitem__, helpers)],
    )


def _source_of(where: str) -> Path:
    if where.endswith(".py"):
        if not Path(where).is_file():
            raise InputError(f"there is no file {where}")
        return Path(where).absolute()
    try:
        found = importlib.util.find_spec(where)
    except (ImportError, ValueError):
        found = None
    if found is None or not str(found.origin).endswith(".py"):
        raise InputError(
            f"{where!r} is neither built in, nor a .py file, nor a module that can be imported"
        )
    return Path(str(found.origin))
