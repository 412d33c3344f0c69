"""One name for all spellings of a remote."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import NamedTuple

from gitmem.memory.names import suffix, tame

_URL = re.compile(r"\w[\w+.-]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/+(.+)|(?:[^/]*@)?([^/:]{2,}):/*(.+)")
_MAX_URL_CHARS = 4096  # a failing match takes the square of its length
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "ssh.dev.azure.com": "dev.azure.com"}
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "dev.azure.com")
_MAX_INCLUDE_DEPTH = 4


class Remote(NamedTuple):
    host: str
    name: str  # `owner--name`

    @property
    def name_on_second_host(self) -> str:
        return f"{self.name}--{suffix(self.host)}"


@lru_cache(maxsize=256)  # Every hook asks.
def parse_remote(url: str) -> Remote | None:
    """The same for the SSH and HTTPS spellings of one remote. None for a local path."""
    match = None if url.startswith("file://") else _URL.fullmatch(url.strip()[:_MAX_URL_CHARS])
    if not match:
        return None
    # `github.com-work` is the usual alias for a second SSH key.
    host = re.sub(r"(\.(?:com|org))-[\w-]+$", r"\1", (match[1] or match[3]).lower().removeprefix("www."))
    path = (match[2] or match[4]).partition("?")[0].rstrip("/").removesuffix(".git")
    parts = [part.lstrip("~") for part in re.sub(r"^(v3|scm)/", "", path).split("/") if part not in ("", "_git")]
    return Remote(_SSH_HOSTS.get(host, host), tame("--".join(parts)))


def real_host(host: str, user_home: Path) -> str:
    """What an SSH alias stands for. A full name stays, since ssh may only be told a tunnel or an address for it."""
    if host in _PUBLIC_HOSTS:
        return host
    applies = True
    for keyword, values in _ssh_settings(user_home / ".ssh/config", user_home):
        if keyword in ("host", "match"):
            matching = [pattern for pattern in values if fnmatchcase(host, pattern.lower().lstrip("!"))]
            applies = keyword == "host" and bool(matching) and not any(p.startswith("!") for p in matching)
        elif keyword == "hostname" and applies:
            real = values[0].lower().replace("%h", host)
            real = _SSH_HOSTS.get(real, real)
            return real if "." not in host or real in _PUBLIC_HOSTS or real in host else host
    return host


def _ssh_settings(path: Path, user_home: Path, depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Read here, because `ssh -G` takes longer than a hook may, and runs the commands of `Match exec`."""
    try:
        lines = path.read_text("utf-8-sig", "replace").splitlines()
    except OSError:
        return
    for line in lines:
        words = [word.strip('"') for word in re.findall(r'"[^"]*"|[^\s=]+', line.partition("#")[0])]
        if len(words) < 2:
            continue
        if words[0].lower() != "include":
            yield words[0].lower(), words[1:]
        elif depth < _MAX_INCLUDE_DEPTH:
            for pattern in words[1:]:
                for name in sorted(glob(re.sub(r"^~/", "../", pattern), root_dir=user_home / ".ssh")):
                    yield from _ssh_settings(Path(os.path.normpath(user_home / ".ssh" / name)), user_home, depth + 1)
