"""Finding what can be imported, under one path or on the whole machine, and the project that each file is of."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from gitmem import hosts
from gitmem.capture.intake import folder_of
from gitmem.capture.notes.base import RULES_NAMES, Form, Source, Tally
from gitmem.errors import GitmemError
from gitmem.git.program import ask, listed
from gitmem.home import expand
from gitmem.hosts.transcripts import chat_logs, detect
from gitmem.importers import transcripts
from gitmem.project import locate
from gitmem.store.memories import Memories

_MARKDOWN = (".md", ".markdown", ".mdc")
_JSON_LINES = (".jsonl", ".ndjson")
_RULES_ENDINGS = (".mdc", ".instructions.md")
# Where tools that gitmem has no hooks for keep a project's rules, besides the files in RULES_NAMES.
_OTHER_RULES = (
    """.clinerules/**/*.md .roo/rules*/**/*.md .kilocode/rules/**/*.md .continue/rules/**/*.md
    .amazonq/rules/**/*.md .augment/rules/**/*.md .trae/rules/*.md .junie/guidelines.md"""
).split()
_NOT_NOTES = ("node_modules", "site-packages")
_KINDS = "it is no transcript, Markdown or rules file. If it holds JSON Lines, name it .jsonl or give it on stdin (`-`)"


class Finder:
    def __init__(self, store: Memories, tally: Tally) -> None:
        self._store = store
        self._tally = tally
        self._env = store.caller.env
        self._user_home = Path(os.path.realpath(expand("~", self._env)))
        self._hosts = list(map(hosts.get, hosts.NAMES))
        self._rules_of = cache(self._rules)
        self._ignored_in = cache(_ignored)
        self._project_of = cache(locate)
        self._native = {path: h.name for h in self._hosts for path in h.native_memory(self._user_home, self._env)}

    def on_machine(self) -> list[Source]:
        """Each host's unread transcripts and its memory, and the rules of the user and of the projects worked on."""
        files = [_transcript(path, h.name) for h in self._hosts for path in h.transcripts(self._user_home, self._env)]
        found = [source._replace(project=_folder_in(source)) for source in files]
        folders = {self._store.caller.cwd, *(source.project for source in found)}
        projects = {locate(folder).root for folder in folders} - {self._user_home}
        found += filter(None, map(self._native_file, self._native))
        for project in (None, *sorted(filter(None, projects))):
            rules = [path for path in self._rules_of(project) if not (project and self._is_ignored(path, project))]
            found += [_source(Form.RULES, path, project=project) for path in rules]
            logs = (_transcript(path, detect(path) or "") for path in _own_chat_logs(project))
            found += [log for log in logs if log.host]
        is_read = transcripts.Replay(self._store, self._tally).is_read
        return self._allowed(source for source in found if not (source.form is Form.TRANSCRIPT and is_read(source)))

    def under(self, path: Path) -> list[Source]:
        if not path.exists():
            raise GitmemError(f"{path} does not exist; check the path.")
        real = Path(os.path.realpath(path))
        if any(map(real.is_relative_to, self._own_folders())):
            raise GitmemError(f"{path} is part of gitmem's own store; there is nothing to import from it.")
        if path.is_dir():
            return self._allowed(self._in_folder(real))
        if not (source := self._recognise(real if path.is_file() else path, named=True)):
            return []
        subagents = sorted(real.with_suffix("").glob("subagents/*.jsonl")) if source.host else []
        return self._allowed([source, *(_transcript(file, source.host) for file in subagents)])

    def _in_folder(self, top: Path) -> Iterator[Source]:
        rules = self._rules_of(top) if top != self._user_home else []
        wanted_rules = [path for path in rules if not self._is_ignored(path, top)]
        logs = _own_chat_logs(top)
        for path in [*wanted_rules, *logs, *self._walk(top, known=[*rules, *logs])]:
            if source := self._recognise(path):
                yield source
            elif not _is_document(path):
                self._pass_over(path, top, "no Markdown or transcript")

    def _own_folders(self) -> list[Path]:
        return [Path(os.path.realpath(folder)) for folder in (self._store.home.local, self._store.personal.root)]

    def _walk(self, top: Path, known: list[Path]) -> Iterator[Path]:
        # Rules and chat logs are found apart, so neither they nor their hidden folders count as passed over.
        starts = (top / path.relative_to(top).parts[0] for path in known)
        skipped = {*self._own_folders(), *known, *(path for path in starts if path.name[0] == ".")}
        for folder, folders, files in os.walk(top, onerror=lambda error: self._tally.errors.append(str(error))):
            wanted = []
            for path in (Path(folder, name) for name in sorted(folders + files)):
                if path in skipped or path.name == ".git":
                    continue
                if path.name in _NOT_NOTES or (path.name[0] == "." and path.name not in RULES_NAMES):
                    self._pass_over(path, top, "hidden or installed")
                elif not path.resolve().is_relative_to(top):  # A link in a cloned folder may lead to any file.
                    self._pass_over(path, top, "a link that leads outside")
                elif path.parts[-2:] in (("logseq", "bak"), ("logseq", "version-files")):
                    self._pass_over(path, top, "older copies")
                elif not self._is_ignored(path, top):
                    wanted.append(path)
            folders[:] = [path.name for path in wanted if path.is_dir()]
            yield from (path for path in wanted if path.is_file())

    def _is_ignored(self, path: Path, top: Path) -> bool:
        project = self._project_of(path.parent)
        ignored = self._ignored_in(project.root, top) if project.git_dir and project.root else set()
        if ignored.isdisjoint((path, *path.parents)):
            return False
        self._pass_over(path, top, "ignored by git")
        return True

    def _pass_over(self, path: Path, top: Path, reason: str) -> None:
        self._tally.passed_over.setdefault(reason, []).append(path.relative_to(top.parent).as_posix())

    def _recognise(self, path: Path, named: bool = False) -> Source | None:
        if _is_document(path) or (named and path.suffix.lower() == ".txt"):
            if os.access(path, os.R_OK) and (program := detect(path)) in chat_logs.READERS:
                return _transcript(path, str(program))._replace(project=self._store.caller.cwd)
            return self._native_file(path) if path in self._native or _is_native(path) else self._document(path)
        try:
            if host := (named or path.suffix in (".jsonl", ".json", ".db", ".zst")) and detect(path):
                return _transcript(path, host)
        except PermissionError:
            self._tally.errors.append(f"{path}: it may not be read; correct its permissions.")
            return None
        if named and (path.suffix.lower() in _JSON_LINES or not path.is_file()):  # A pipe is like stdin.
            return _source(Form.LINES, path)
        if named:
            self._tally.errors.append(f"{path}: {_KINDS}.")
        elif path.suffix == ".jsonl" and path.stat().st_size:
            self._tally.warnings.append(f"{path} is no transcript; if it holds memories, import it by its own name.")
        return None

    def _document(self, path: Path) -> Source:
        if path in self._rules_of(None):
            return _source(Form.RULES, path)
        project = self._project_of(path.parent)
        in_git = project.git_dir and project.root != self._user_home
        # Outside git, the project is whichever folder a host would load the file for, as with .claude/CLAUDE.md.
        roots = [project.root] if in_git else list(reversed(path.parents[:3]))
        root = next((root for root in roots if path in self._rules_of(root)), None)
        if root or path.name in RULES_NAMES or path.name.endswith(_RULES_ENDINGS):
            return _source(Form.RULES, path, project=root or roots[-1])
        # A vault is often a git repository, but no agent works there.
        is_code = in_git and project.root and not (project.root / ".obsidian").is_dir()
        return _source(Form.NOTE, path, project=project.root if is_code else self._store.caller.cwd)

    def _rules(self, project: Path | None) -> list[Path]:
        found = [path for host in self._hosts for path in host.rules_files(self._user_home, project, self._env)]
        for pattern in (*RULES_NAMES, *_OTHER_RULES):
            found += sorted(filter(Path.is_file, project.glob(pattern))) if project else []
        real = list(dict.fromkeys(Path(os.path.realpath(path)) for path in found))
        if project is None:
            return real
        return [path for path in real if path.is_relative_to(project) and path not in self._rules_of(None)]

    def _native_file(self, path: Path) -> Source | None:
        host = self._native.get(path, "claude-code")
        find_project = {"memory": _project_beside, "rollout_summaries": _project_named_in}.get(path.parent.name)
        project = find_project(path) if find_project else None
        if project or self._store.caller.repo:
            return _source(Form.NATIVE, path, host, project)
        if find_project:
            warning = f"The project of {path.parent} is not known; import that folder with --repo NAME."
        elif host == "codex" and self._store.settings.excluded_projects:
            warning = f"{path} covers excluded projects too; to import it anyway, name it with --global."
        else:
            return _source(Form.NATIVE, path, host)
        self._tally.warnings.append(warning)
        return None

    def _allowed(self, sources: Iterable[Source]) -> list[Source]:
        @cache
        def is_excluded(folder: Path | None) -> bool:
            return folder is not None and self._store.acting(cwd=folder).excluded

        allowed = []
        for source in {source.path: source for source in sources}.values():
            if is_excluded(source.project) or (source.form is Form.NOTE and is_excluded(source.path.parent)):
                self._tally.excluded += 1
            else:
                allowed.append(source)
        return allowed


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _MARKDOWN or path.name in RULES_NAMES


def _ignored(root: Path, top: Path) -> set[Path]:
    """What git ignores in a repository, below the folder that the user named. Naming an ignored folder asks for it."""
    below = str(top.relative_to(root)) if top.is_relative_to(root) else "."
    if below != "." and ask(root, "--no-literal-pathspecs", "check-ignore", f"./{below}"):
        return set()
    names = listed(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "--", below)
    return {root / name for name in names}


def _source(form: Form, path: Path, host: str = "", project: Path | None = None) -> Source:
    return Source(form, path, path.stat().st_size, host, project)


def _transcript(path: Path, host: str) -> Source:
    """Cursor's rows name no folder, but its transcripts lie under one that is named after the project."""
    is_under_project = host == "cursor" and path.parent.parent.name == "agent-transcripts"
    project = _unslug(path.parents[2].name) if is_under_project else None
    return _source(Form.TRANSCRIPT, Path(os.path.realpath(path)), host, project)


def _own_chat_logs(project: Path | None) -> list[Path]:
    """Those that are committed may hold anyone's prompts, so they come in only when they are named."""
    found = [path for place in chat_logs.PLACES for path in sorted(project.glob(place))] if project else []
    if not project or not found:
        return []
    tracked = ask(project, "ls-files", "-z", "--", *(place.partition("/")[0] for place in chat_logs.PLACES)).split("\0")
    return [path for path in found if path.relative_to(project).as_posix() not in tracked and not path.is_symlink()]


def _folder_in(source: Source) -> Path | None:
    if source.project or source.host == "opencode":  # Its one file holds all its projects.
        return source.project
    return folder_of(transcripts.opening(source).folder)


def _is_native(path: Path) -> bool:
    """Claude Code's layout, also in a copy from another machine."""
    return path.parts[-4:-3] == ("projects",) and path.parent.name == "memory" and path.parts[-3].startswith("-")


def _project_named_in(file: Path) -> Path | None:
    """Codex heads each summary of a session with its folder."""
    with open(file, "rb") as opened:
        line = re.search(rb"^cwd: (.+?)\r?$", opened.read(4096), re.MULTILINE)
    return folder_of(os.fsdecode(line[1])) if line else None


def _project_beside(file: Path) -> Path | None:
    """Gemini notes the project's path in a file. Claude Code names the folder after it, and keeps transcripts there."""
    folder = file.parent.parent
    if (marker := folder / ".project_root").is_file():
        return folder_of(os.fsdecode(marker.read_bytes()).strip())
    named = (_folder_in(_transcript(path, "claude-code")) for path in folder.glob("*.jsonl"))
    return _unslug(folder.name) or next(filter(None, named), None)


def _unslug(slug: str, top: Path = Path("/")) -> Path | None:
    """The existing folder whose path gives this name when all but its letters and digits become `-`."""
    if not (slug := _slug(slug)):
        return top
    try:
        children = sorted(top.iterdir())
    except OSError:
        return None
    for child in children:
        start = _slug(child.name)
        if start and f"{slug}-".startswith(f"{start}-") and child.is_dir():
            if found := _unslug(slug.removeprefix(start), child):
                return found
    return None


def _slug(name: str) -> str:
    return re.sub(r"[^a-zA-Z0-9]+", "-", name).strip("-")
