"""Taking in many memories at once, and JSON Lines as the way to carry them out and in."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

from gitmem.errors import Busy, GitmemError
from gitmem.git.log import changes
from gitmem.memory.model import Card, Memory, digest_of
from gitmem.memory.names import folded, folder_name, is_safe, suffix
from gitmem.store import drafts, forgetting, hand_edits, writing
from gitmem.store.access import Access
from gitmem.store.drafts import Draft
from gitmem.text import count

MAX_LINE_BYTES = 8 * 1024 * 1024
IMPORT_SUBJECT = "Import "
_FEW, _BATCH = 250, 10_000
_KEYS = "title tags importance created source session files author pinned expires supersedes".split()


class Intake:
    """Adds drafts whose ids are repeatable, passing over those that are here already or were forgotten."""

    def __init__(self, access: Access, origin: str) -> None:
        access.require_user("import memories")
        self.added = self.known = self.forgotten = 0
        self.errors: list[str] = []
        self._access = access
        self._origin = origin
        self._gone = forgetting.Gone(access)
        self._waiting: dict[tuple[str, str], Draft] = {}

    def holds(self, repo: str, id: str) -> str | None:
        """The digest of the text that has this id, if any has. Ids that macOS takes for one count as one."""
        if draft := self._waiting.get((repo, folded(id))):
            return digest_of(draft.memory.content)
        folder = self._access.runtime.folder(self._access.personal, repo)
        cards = folder.cards_with("id", id) or folder.cards_by(_folded_id, folded(id))
        return cards[0].digest if cards else None

    def add(self, draft: Draft) -> None:
        """Raises `Refused` if a gate says no, or the project is excluded."""
        writing.check_not_excluded(self._access, {draft.memory.repo})
        if self._is_new(draft.memory):
            gated = writing.gate(self._access, draft)
            if gated.memory.id == draft.memory.id or self._is_new(gated.memory):
                self._waiting[gated.memory.repo, folded(gated.memory.id)] = gated
        if len(self._waiting) >= _BATCH:
            self.flush()

    def flush(self) -> None:
        batch, self._waiting = list(self._waiting.values()), {}
        subject = f"{IMPORT_SUBJECT}{count(len(batch), 'memory', 'memories')} from {self._origin}"
        self.added += len(writing.change(self._access, batch, subject=subject))
        if len(batch) > _FEW:  # A worker then reads the saved index, and need not index them all again.
            with suppress(OSError, Busy):
                self._access.runtime.save_index()

    def _is_new(self, memory: Memory) -> bool:
        known = self.holds(memory.repo, memory.id) is not None
        forgotten = not known and memory.id in self._gone
        self.known += known
        self.forgotten += forgotten
        return not known and not forgotten


def export_lines(memories: Iterable[Memory]) -> Iterator[str]:
    return (json.dumps(memory.as_json(), ensure_ascii=False) + "\n" for memory in memories)


def read_lines(file: BinaryIO) -> Iterator[bytes]:
    """Lines of any length in bounded memory: one past the limit comes back cut, and is then refused."""
    while line := file.readline(MAX_LINE_BYTES + 1):
        yield line
        while len(line) > MAX_LINE_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE_BYTES + 1)


def import_lines(access: Access, lines: Iterable[bytes], origin: str = "JSON Lines") -> Intake:
    """Bad lines are named in `errors`; the good ones around them are imported."""
    with access.one_look():
        intake = Intake(access, origin)
        for number, line in enumerate(lines, 1):
            try:
                if line.strip(b"\xef\xbb\xbf \t\r\n"):
                    intake.add(_draft(access, _record(line), intake))
            except GitmemError as error:
                intake.errors.append(f"line {number}: {error}")
        intake.flush()
    return intake


def _folded_id(card: Card) -> list[str]:
    return [folded(card.id)]


def _record(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_LINE_BYTES:
        raise GitmemError(f"it is longer than {MAX_LINE_BYTES >> 20} MB; split the memory.")
    try:
        record = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise GitmemError("it is not UTF-8 text; save the file as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "nested too deeply")
        raise GitmemError(f"it is not valid JSON ({problem}); write one object a line, in UTF-8.") from None
    if isinstance(record, dict):
        record = {key.strip().lower(): value for key, value in record.items() if value not in (None, "")}
    if not isinstance(record, dict) or not isinstance(record.get("content"), str):
        raise GitmemError('it has no text; give an object such as {"content": "…"}.')
    return record


def _draft(access: Access, record: dict[str, Any], intake: Intake) -> Draft:
    repo = access.repo if access.caller.repo or "repo" not in record else folder_name(str(record["repo"]), "repo")
    extra = record["extra"] if isinstance(record.get("extra"), dict) else {}
    fields = drafts.scrub(extra | {key: record[key] for key in _KEYS if key in record})
    if record.get("commands"):
        fields["commands"] = drafts.scrub(record["commands"])
    type, id = str(record.get("type", "fact")), drafts.scrub(str(record.get("id", "")))
    # Whatever differs between two records gives them different ids, so they are never merged.
    seed = json.dumps([repo, type, id, record["content"], fields], sort_keys=True)
    kept = id if is_safe(id) else ""
    draft = drafts.new(access, record["content"], type=type, repo=repo, id=kept, seed=seed, tie=False, keys=fields)
    return _beside_namesake(access, draft, seed, intake) if kept else draft


def _beside_namesake(access: Access, draft: Draft, seed: str, intake: Intake) -> Draft:
    """Another text under a taken id gets an id of its own, unless it is just an earlier version of that memory."""
    memory, git = draft.memory, access.personal.git
    if intake.holds(memory.repo, memory.id) in (None, digest := digest_of(memory.content)):
        return draft
    blobs = (new for change in changes(git, paths=[memory.key]) for _, _, new in change.files if new)
    if any(
        digest_of(hand_edits.placeholder(access.personal, memory.key, git.read(b)).content) == digest for b in blobs
    ):
        return draft
    renamed = replace(memory, id=f"{memory.id[:70]}-{suffix(seed)}")
    return draft._replace(memory=replace(renamed, path=access.personal.root / renamed.key))
