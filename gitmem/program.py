"""Finding and starting gitmem itself."""

import subprocess
import sys
import sysconfig
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO


def executable() -> Path:
    """The installed `gitmem` command. Its path stays the same across upgrades."""
    name = "gitmem-py.exe" if sys.platform == "win32" else "gitmem"
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    paths = [Path(sysconfig.get_path("scripts", scheme), name) for scheme in schemes]
    return next((path for path in paths if path.exists()), paths[0])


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
    )
    threading.Thread(target=process.wait, daemon=True).start()
