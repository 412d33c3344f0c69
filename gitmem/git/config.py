"""The local git settings that make plain `git pull` and `git push` work in a store, whatever the global ones say."""

import io
import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.git.worktree import ignores_case
from gitmem.memory.model import blob_id
from gitmem.program import executable
from gitmem.templating import template
from gitmem.text import one_line

NOBODY = {"name": "gitmem", "email": "gitmem@localhost"}

_OURS = b"# Written by gitmem, which replaces this file."
_FIRST_PRE_PUSH = "d88443beec7c1f6270dda3c3a2073ef8b98367e6"  # It did not look for secrets.

_SETTINGS = {
    "branch.main.remote": "origin",
    "branch.main.merge": "refs/heads/main",
    # Looser rename detection pairs unrelated memories, which share most of their front matter.
    "branch.main.mergeOptions": "--no-edit -Xfind-renames=100%",
    "merge.directoryRenames": "false",
    "merge.gitmem.name": "gitmem memories",
    "merge.verifySignatures": "false",
    # A stash would put text that no gate has seen into git's objects.
    "merge.autoStash": "false",
    "pull.autoStash": "false",
    "pull.rebase": "false",
    "pull.ff": "true",
    "push.default": "upstream",
    "push.gpgSign": "false",
    "commit.gpgsign": "false",
    "core.fileMode": "false",
    "core.quotePath": "false",
    # Each is read on one system only: macOS, whose programs may decompose `é`, and Windows.
    "core.precomposeUnicode": "true",
    "core.longPaths": "true",
    # A global hooks path that is relative would run files that arrived by a pull.
    "core.hooksPath": ".git/hooks",
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "index.version": "2",
    "index.skipHash": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
    # gitmem repacks, at moments when no purge is under way.
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def local(git_dir: Path) -> ConfigFile:
    try:
        return ConfigFile.from_path(git_dir / "config", expand_includes=False)
    except ValueError as error:
        raise GitmemError(f"{git_dir / 'config'} is not valid ({error}); correct it.") from None


def get(config: ConfigFile | StackedConfig, key: str) -> str:
    try:
        return config.get(*_split(key)).decode(errors="replace")
    except KeyError:
        return ""


def put(git_dir: Path, settings: Mapping[str, str]) -> None:
    """Set keys, or remove those whose value is empty. The file is written only if that changes it."""
    config = local(git_dir)
    changed = {key: value for key, value in settings.items() if get(config, key) != value}
    for key, value in changed.items():
        if value:
            config.set(*_split(key), value.encode(errors="surrogateescape"))
        else:
            config.remove(*_split(key))
    if changed:
        config.write_to_file(text := io.BytesIO())
        write_atomically(git_dir / "config", text.getvalue(), durable=True)


def apply(git_dir: Path, kind: str) -> None:
    if not os.access(git_dir, os.W_OK):  # A store that may only be read is never merged into or pushed from.
        return
    # git runs the driver and the hooks with `sh`, on Windows too, where a path must have forward slashes.
    program = executable().as_posix()
    driver = shlex.quote(program).replace("%", "%%") + " merge-driver %O %A %B"
    settings = _SETTINGS | {"merge.gitmem.driver": driver, "gitmem.program": program} | _stand_in(git_dir)
    if kind == "team":
        settings["core.symlinks"] = "false"  # A team's symlinks are checked out as small plain files.
        settings["gitmem.team"] = "true"  # For the check before a push. No pull can change this, unlike the manifest.
    if ignores_case(git_dir.parent):
        settings["core.ignoreCase"] = "true"
    put(git_dir, settings)
    # These attributes outrank a .gitattributes that arrived by a pull.
    _install(git_dir / "info/attributes", "store/gitattributes", 0o600)
    for hook in ("pre-push", "pre-merge-commit"):
        _install(git_dir / "hooks" / hook, f"store/{hook}", 0o700)


def user(git_dir: Path) -> dict[str, str]:
    """The name and email that the user gave git, where they did."""
    return _identity(_global()) | _identity(local(git_dir))


def _stand_in(git_dir: Path) -> dict[str, str]:
    """A merging pull needs an identity. Ours gives way as soon as the user has one."""
    theirs, own = _identity(_global()), _identity(local(git_dir))
    return {f"user.{key}": "" if key in theirs else value for key, value in NOBODY.items() if key not in own}


def _identity(config: ConfigFile | StackedConfig) -> dict[str, str]:
    found = {key: one_line(get(config, f"user.{key}").replace("<", "").replace(">", "")) for key in NOBODY}
    return {key: value for key, value in found.items() if value not in ("", NOBODY[key])}


def _global() -> StackedConfig:
    try:
        return StackedConfig.default()
    except (ValueError, OSError):
        return StackedConfig([])  # A broken ~/.gitconfig must not stop a memory from being kept.


def _install(path: Path, name: str, mode: int) -> None:
    """A file that the user has made their own is left alone."""
    data = template(name).encode()
    found = path.read_bytes() if path.exists() else None
    if found is None or (found != data and (_OURS in found or blob_id(found) == _FIRST_PRE_PUSH)):
        write_atomically(path, data, mode=mode)


def _split(key: str) -> tuple[tuple[bytes, ...], bytes]:
    *section, name = key.encode().split(b".")
    return tuple(section), name
