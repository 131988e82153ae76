"""Pointing an error at its line in a user's file."""

import re
import site
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Any

_LIBRARY_FOLDERS = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    site.getusersitepackages(),
    str(Path(__file__).parents[2]) + "/",
    *site.getsitepackages([sys.base_prefix]),
)


def is_users(file: str | None) -> bool:
    return file is not None and not file.startswith(("<", *_LIBRARY_FOLDERS))


def place_of(function: Any) -> str:
    code = getattr(getattr(function, "py_func", function), "__code__", None)
    return f"{code.co_filename}, line {code.co_firstlineno}" if code else repr(function)


def blame(error: BaseException, otherwise: str) -> str:
    """The error, after the innermost line of the user's that it passed through."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if is_users(frame.filename)
    ]
    what = f"{type(error).__name__}: {error}"
    if not frames:
        return f"{otherwise}: {what}"
    return f"{frames[-1].filename}, line {frames[-1].lineno}: {what}\n    {frames[-1].line}"


def blame_compilation(error: BaseException, otherwise: str) -> str:
    """Numba's long report, cut to its first cause and the user's line."""
    text = re.sub(r"\x1b\[\d*m", "", str(error))
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cause = next((line for line in lines if not line.startswith("Failed in")), type(error).__name__)
    places = re.findall(r'File "([^"]+)", line (\d+)', text)
    ours = [f"{file}, line {line}" for file, line in places if is_users(str(Path(file).absolute()))]
    return f"{ours[0] if ours else otherwise}: {cause[:200]}"
