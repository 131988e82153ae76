"""Where compiled kernels and other products that can be rebuilt are kept between runs."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("HPC_EVO_CACHE") or user_cache_path("hpc_evo"))


def recall(key: str) -> bytes | None:
    try:
        return (cache_folder() / key).read_bytes()
    except OSError:
        return None


def remember(key: str, content: bytes) -> None:
    """Store under an atomic rename, so that any number of processes may do so at once.

    A folder that is full or read-only costs only the time to rebuild.
    """
    draft = cache_folder() / f"{uuid.uuid4().hex}.tmp"
    with suppress(OSError):
        draft.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(cache_folder() / key)
        finally:
            draft.unlink(missing_ok=True)
