"""Turning the words of a flag or a job file into a setting's value."""

from collections.abc import Sequence
from typing import Any

from cyclopts import Token, convert


def converted(kind: Any, tokens: Sequence[Token]) -> Any:
    """cyclopts' conversion, which on its own would round 2.5 to a whole number."""
    value = convert(kind, tokens)
    for item, token in zip(value if isinstance(value, tuple) else [value], tokens, strict=False):
        if type(item) is int and "." in token.value and float(token.value) != item:
            raise ValueError(f"{token.value} is not a whole number")
    return value
