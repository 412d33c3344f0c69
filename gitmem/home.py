"""Where things are inside `GITMEM_HOME`."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gitmem.redact import redact
from gitmem.text import clean, timestamp

MAX_LOG_BYTES = 1024 * 1024


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.teams = path / "teams"
        self.cache = path / "cache"
        self.local = path / "local"
        self.spool = self.local / "spool"
        self.secrets = self.local / "secret"
        self.archive = self.local / "archive"
        self.last_valid_config = self.local / "config.last.json"
        self.log_file = self.local / "gitmem.log"

    @classmethod
    def of(cls, env: Mapping[str, str]) -> "Home":
        return cls(Path(os.path.abspath(expand(env.get("GITMEM_HOME") or "~/.gitmem", env))))

    def create(self) -> None:
        if not self.local.is_dir():
            self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.path.chmod(0o700)
            self.local.mkdir(exist_ok=True, mode=0o700)
        # A dotfiles repository around the home must not take it in. A store inside has its own rules.
        if not os.path.lexists(ignore := self.path / ".gitignore"):
            with suppress(OSError):
                ignore.write_text("*\n")

    def log(self, message: str) -> None:
        """Never raises: the log is where failures go when nothing else works."""
        with suppress(OSError), open(self.log_file, "a", encoding="utf-8") as file:
            file.write(f"{timestamp(time.time())} {redact(clean(message)).rstrip()}\n")
            if file.tell() > MAX_LOG_BYTES:
                self.log_file.replace(self.log_file.with_suffix(".log.1"))


def expand(path: str, env: Mapping[str, str]) -> str:
    """`~` is the caller's home, which need not be this process's."""
    if path == "~" or path.startswith("~/"):
        return (env.get("HOME") or os.path.expanduser("~")) + path[1:]
    return path
