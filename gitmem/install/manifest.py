"""What gitmem has put in which file, with a copy of each file as it would be without us."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.hosts.wiring import Entry
from gitmem.install.changes import Change, read


class Target(NamedTuple):
    """A host, wired for the user or for one project."""

    host: str
    project: Path | None = None

    def __str__(self) -> str:
        return f"{self.host} in {self.project}" if self.project else self.host


@dataclass
class Record:
    original: bytes | None = None  # None: the file is there only because of us
    written: str = ""  # the hash of what we last wrote
    folders: list[str] = field(default_factory=list)  # that we made for it, innermost first
    entries: dict[Target, list[Entry]] = field(default_factory=dict)
    hooked: dict[Target, float] = field(default_factory=dict)  # when we last changed each one's hooks in it

    def all_entries(self) -> list[Entry]:
        return [entry for entries in self.entries.values() for entry in entries]


def digest(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


class Manifest:
    def __init__(self, home: Home) -> None:
        self.folder = home.local / "install"
        self.path = self.folder / "manifest.json"
        try:
            files = json.loads(read(self.path) or b"{}")
            self.records = {Path(path): self._record(Path(path), saved) for path, saved in files.items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise GitmemError(f"{self.path} is damaged; delete it and run `gitmem install` again.") from error
        self._loaded = set(self.records)

    def targets(self) -> list[Target]:
        return list(dict.fromkeys(target for record in self.records.values() for target in record.entries))

    def hooked(self, target: Target) -> float:
        return max((record.hooked.get(target, 0) for record in self.records.values()), default=0)

    def made_all_of(self, path: Path) -> bool:
        """Whether this file, or this folder and all in it, is there only because of us."""
        if path in self.records:
            return self.records[path].original is None
        is_ours = any(str(path) in record.folders for record in self.records.values())
        return is_ours and all(map(self.made_all_of, path.iterdir()))

    def changes(self) -> list[Change]:
        """What to write so that the disk holds these records."""
        files = {str(path): _saved(record) for path, record in self.records.items()}
        contents = {self._backup(path): None for path in self._loaded} | {
            **{self._backup(path): record.original for path, record in self.records.items()},
            self.path: json.dumps(files, indent=1).encode() if files else None,
        }
        return [Change(path, before, after) for path, after in contents.items() if (before := read(path)) != after]

    def _backup(self, path: Path) -> Path:
        return self.folder / "backups" / f"{digest(bytes(path))[:12]}-{path.name}"

    def _record(self, path: Path, saved: Any) -> Record:
        original = read(self._backup(path))
        intact = digest(original) == saved["original"]  # If the backup is lost, only our entries may be taken out.
        record = Record(original if intact else b"", saved["written"] if intact else "", saved["folders"])
        for each in saved["targets"]:
            target = Target(each["host"], each["project"] and Path(each["project"]))
            record.hooked[target] = each.get("hooked", 0)
            record.entries[target] = [
                Entry(how, Path(name), value, tuple(keys), event) for how, name, value, keys, event in each["entries"]
            ]
        return record


def _saved(record: Record) -> dict[str, Any]:
    targets = [
        {
            "host": host,
            "project": project and str(project),
            "hooked": record.hooked.get(Target(host, project), 0),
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
