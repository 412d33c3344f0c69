"""Finding and starting gitmem itself."""

import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import IO

if sys.platform == "win32":  # No window of its own, and Ctrl-C in the caller's does not reach it.
    _APART = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
else:
    _APART = 0


@cache
def executable() -> Path:
    """The installed `gitmem` command. Its path stays the same across upgrades."""
    names = ("gitmem.exe", "gitmem-py.exe") if sys.platform == "win32" else ("gitmem",)
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    paths = [Path(sysconfig.get_path("scripts", scheme), name) for scheme in schemes for name in names]
    path = next((path for path in paths if path.exists()), paths[0])
    # Homebrew deletes a version's folder when it upgrades, and keeps a link to the current one.
    return Path(re.sub(r"/Cellar/([^/]+)/[^/]+/", r"/opt/\1/", str(path)))


def detach(module: str, *args: str, env: Mapping[str, str], stdin: IO[bytes] | None = None) -> None:
    """Run one of our modules so that it outlives the caller and holds none of its streams."""
    process = subprocess.Popen(
        [sys.executable, "-E", "-P", "-m", module, *args],
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(sys.executable).anchor,
        env=env,
        start_new_session=True,
        creationflags=_APART,
    )
    threading.Thread(target=process.wait, daemon=True).start()
