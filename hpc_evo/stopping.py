"""Requests to stop early, from a signal or a time limit. Long work polls `check`."""

import math
import signal
import time
from types import FrameType

from hpc_evo.errors import Stopped

_reason = ""
_deadline = math.inf


def catch_signals() -> None:
    """Call before any heavy import: Slurm may signal a job that is still starting."""
    for number in (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _on_signal)
        signal.siginterrupt(number, False)  # MPI and HDF5 may be inside a system call


def _on_signal(number: int, _frame: FrameType | None) -> None:
    if number == signal.SIGINT and _reason:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # one more Ctrl-C kills
    request(signal.Signals(number).name)


def request(why: str) -> None:
    global _reason
    _reason = _reason or why


def set_deadline(epoch_seconds: float) -> None:
    """By the wall clock, which ranks on other nodes share."""
    global _deadline
    _deadline = epoch_seconds


def deadline() -> float:
    return _deadline


def reset() -> None:
    global _reason, _deadline
    _reason, _deadline = "", math.inf


def reason() -> str:
    """Why the work should stop; empty while it may go on."""
    return _reason or ("the time limit" if time.time() >= _deadline else "")


def check() -> None:
    if why := reason():
        raise Stopped(why)
