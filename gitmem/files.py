"""Writing a file so that no reader, and no crash, ever sees half of it."""

import os
from pathlib import Path

TEMP_PREFIX = ".gitmem-"


def write_atomically(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` also survives a power cut, at the cost of a disk flush."""
    if not os.path.isdir(os.path.dirname(path)):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    temp = path.with_name(f"{TEMP_PREFIX}{os.urandom(6).hex()}")
    try:
        with open(temp, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(temp, path)
    except BaseException:
        temp.unlink(missing_ok=True)
        raise
