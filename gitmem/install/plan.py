"""Working out, before anything is written, every change that an install or uninstall will make."""

import time
from contextlib import suppress
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.hosts.base import Env
from gitmem.hosts.wiring import Entry
from gitmem.install import changes, documents
from gitmem.install.changes import Change, refusing
from gitmem.install.manifest import Manifest, Record, digest
from gitmem.install.targets import Target, lasting_program, wanted
from gitmem.locks import Lock


class Plan:
    """Call `install` and `uninstall`, look at `changes`, then `apply`."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._home = Home.of(env)
        self._manifest = Manifest(self._home)
        self._changes: dict[Path, Change] = {}
        self._spare_folders: list[str] = []

    @property
    def changes(self) -> list[Change]:
        return [change for change in self._changes.values() if change.before != change.after]

    def wired(self) -> list[Target]:
        return self._manifest.targets()

    def install(self, target: Target) -> None:
        """Files that were wired under another config folder stay so: people keep one for work and one for home."""
        if not lasting_program(self._env):
            raise GitmemError(
                "This gitmem runs from a cache that will be cleared, so no host was wired to it. "
                "Install it with `uv tool install` or `pipx install`, then run `gitmem install` again."
            )
        for path, entries in wanted(target, self._env).items():
            self._put_in(path, target, entries)

    def uninstall(self, target: Target) -> None:
        """Also finds entries that the manifest does not know, as after the home folder was deleted."""
        files = wanted(target, self._env)
        recorded = [path for path, record in self._manifest.records.items() if target in record.entries]
        for path in dict.fromkeys([*recorded, *files]):
            self._take_out(path, target, files.get(path, []))

    def apply(self) -> None:
        if not (all_changes := self._manifest.changes() + self.changes):
            return
        self._home.create()
        with Lock(self._manifest.folder / "lock").held():
            changes.apply(all_changes)
        for folder in sorted(self._spare_folders, reverse=True):
            with suppress(OSError):  # Someone else's files are in it by now.
                Path(folder).rmdir()

    def _put_in(self, path: Path, target: Target, entries: list[Entry]) -> None:
        current = self._current(path)
        record = self._manifest.records.setdefault(path, Record())
        with refusing(path):
            text = (current or b"").decode()
            if not record.entries and any(documents.is_taken(text, entry) for entry in entries):
                raise GitmemError(
                    f"{path} holds something else called gitmem, so no file was changed; rename that and try again."
                )
            if digest(current) != record.written or current is None:
                # Even with no record, what an earlier install left must not become part of the backup.
                record.original = _without(current, record.all_entries() or entries, record.original)
            places = {_place(entry) for entry in entries}
            for entry in record.entries.get(target, []):
                if _place(entry) not in places:  # An older version wrote it.
                    text = documents.remove(text, entry)
            for entry in entries:
                before, text = text, documents.add(text, entry)
                if entry.event and text != before:
                    record.hooks_written[target] = time.time()
        record.entries[target] = entries
        record.folders = record.folders or [str(folder) for folder in path.parents if not folder.exists()]
        record.written = digest(text.encode())
        self._set(path, text.encode(), 0o644 if target.project else 0o600)

    def _take_out(self, path: Path, target: Target, expected: list[Entry]) -> None:
        current, record = self._current(path), self._manifest.records.get(path, Record())
        untouched, recorded = current is not None and digest(current) == record.written, target in record.entries
        ours = record.entries.pop(target, expected)
        others = record.all_entries()
        if untouched and recorded and not record.entries:
            after = record.original
        elif current and b"gitmem" in current:
            with refusing(path):
                ours = [entry for entry in ours if recorded or not documents.is_taken(current.decode(), entry)]
                after = _without(current, [entry for entry in ours if not _is_shared(entry, others)], record.original)
        else:
            after = current
        if untouched:
            record.written = digest(after)
        if recorded and not record.entries:
            del self._manifest.records[path]
            self._spare_folders += record.folders
        self._set(path, after)

    def _current(self, path: Path) -> bytes | None:
        if path not in self._changes:
            data = changes.read(path)
            self._changes[path] = Change(path, data, data)
        return self._changes[path].after

    def _set(self, path: Path, data: bytes | None, mode: int = 0o600) -> None:
        self._changes[path] = self._changes[path]._replace(after=data, mode=mode)


def _without(data: bytes | None, entries: list[Entry], original: bytes | None) -> bytes | None:
    if data is None or not entries:
        return data
    text = data.decode()
    for entry in entries:
        text = documents.remove(text, entry, (original or b"").decode())
    gone = original is None and text != data.decode() and documents.is_empty(text, entries)
    return None if gone else text.encode()


def _is_shared(entry: Entry, others: list[Entry]) -> bool:
    """Two hosts' hooks for one event are both in the list, unless they are the same hook."""
    return any(_place(other) == _place(entry) and (not entry.event or other.value == entry.value) for other in others)


def _place(entry: Entry) -> tuple[str, tuple[str, ...], str]:
    return entry.how, entry.keys, entry.event
