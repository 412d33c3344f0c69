"""What gitmem has put in which file, with a copy of each file as it would be without us."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.hosts.wiring import Entry
from gitmem.install.changes import Change, read
from gitmem.install.targets import Target


@dataclass
class Record:
    original: bytes | None = None  # None: the file is there only because of us
    written: str = ""  # the hash of what we last wrote
    folders: list[str] = field(default_factory=list)  # that we made for it, innermost first
    entries: dict[Target, list[Entry]] = field(default_factory=dict)
    hooks_written: dict[Target, float] = field(default_factory=dict)  # when we last changed them in this file

    def all_entries(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries]


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


class Manifest:
    def __init__(self, home: Home) -> None:
        self.folder = home.local / "install"
        self.path = self.folder / "manifest.json"
        self._as_read = read(self.path)
        try:
            files = json.loads(self._as_read or b"{}")
            self.records = {Path(path): self._record(Path(path), saved) for path, saved in files.items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise GitmemError(f"{self.path} is damaged; delete it and run `gitmem install` again.") from error
        self._paths_as_read = set(self.records)

    def targets(self) -> list[Target]:
        return list(dict.fromkeys(target for record in self.records.values() for target in record.entries))

    def hooks_written(self, target: Target) -> float:
        """Not the file's own time, since hosts rewrite their settings."""
        return max((record.hooks_written.get(target, 0) for record in self.records.values()), default=0)

    def made(self, folder: Path) -> bool:
        return any(str(folder) in record.folders for record in self.records.values())

    def changes(self) -> list[Change]:
        """What to write so that the disk holds these records. The first fails if another install ran meanwhile."""
        files = {str(path): _saved(record) for path, record in self.records.items()}
        changes = [Change(self.path, self._as_read, json.dumps(files, indent=1).encode() if files else None)]
        for path in self._paths_as_read.union(self.records):
            backup = self._backup(path)
            changes.append(Change(backup, read(backup), self.records.get(path, Record()).original))
        return [change for change in changes if change.before != change.after]

    def _backup(self, path: Path) -> Path:
        return self.folder / "backups" / f"{digest(bytes(path))[:12]}-{path.name}"

    def _record(self, path: Path, saved: Any) -> Record:
        record = Record(read(self._backup(path)), saved["written"], saved["folders"])
        if digest(record.original) != saved["original"]:  # The backup is lost, so only our entries may be taken out.
            record.original, record.written = b"", ""
        for each in saved["targets"]:
            target = Target(each["host"], each["project"] and Path(each["project"]))
            record.hooks_written[target] = each.get("hooked", 0)
            record.entries[target] = [
                Entry(how, Path(name), value, tuple(keys), event) for how, name, value, keys, event in each["entries"]
            ]
        return record


def _saved(record: Record) -> dict[str, Any]:
    targets = [
        {
            "host": host,
            "project": project and str(project),
            "hooked": record.hooks_written.get(Target(host, project), 0),
            "entries": [(how, str(path), *rest) for how, path, *rest in entries],
        }
        for (host, project), entries in record.entries.items()
    ]
    return {
        "original": digest(record.original),
        "written": record.written,
        "folders": record.folders,
        "targets": targets,
    }
