"""Keeping memories level with the Markdown files they came from, for as long as nobody edits them here."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gitmem.capture.notes import front_matter, pieces
from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.capture.notes.pieces import Piece
from gitmem.capture.private import Marks
from gitmem.home import expand
from gitmem.memory import markdown
from gitmem.memory.model import GLOBAL, Card, Memory, digest_of
from gitmem.memory.names import new_id, suffix
from gitmem.store import drafts, forgetting, writing
from gitmem.store.drafts import Draft
from gitmem.store.exchange import Intake
from gitmem.store.memories import Memories

_ALIKE = 0.5  # the share of their words that a moved and edited text has in common with its earlier self


class Mirror:
    """For the files of one project, or for the user's own if `store` has no folder."""

    def __init__(self, store: Memories, tally: Tally) -> None:
        self._store = store
        self._tally = tally
        self._repo = store.repo if store.caller.cwd or store.caller.repo else GLOBAL
        self._folder = store.runtime.folder(store.personal, self._repo)
        self._user_home = Path(expand("~", store.caller.env)).resolve()
        self._texts: set[str] = set()  # the fingerprints of all pieces so far
        self._new: list[tuple[str, Draft]] = []  # each with where it stands
        self._by_origin: dict[str, list[Card]] = {}
        # A host's note that came in during a session is in that session's project.
        taken_live = [card for card in store.cards(everywhere=True) if card.session] if self._repo == GLOBAL else []
        for card in [*self._folder.cards(), *(card for card in taken_live if card.repo != GLOBAL)]:
            if origin := card.marks.get("origin"):
                self._by_origin.setdefault(str(origin), []).append(card)
        self._orphans: dict[str, list[Card]] = {}  # whose file is gone, by digest and by title
        for origin, cards in self._by_origin.items():
            if not os.path.exists((store.project.root or Path("/")) / expand(origin, store.caller.env)):
                for card in cards:
                    self._orphans.setdefault(card.digest, []).append(card)
                    self._orphans.setdefault(card.title, []).append(card)
        self._claimed: set[str] = set()
        self._moves: list[Draft] = []

    def run(self, sources: Iterable[Source], name: str, advance: Callable[[int], None]) -> None:
        for source in sources:
            with self._tally.reporting(source.path):
                self._file(source)
            advance(source.size)
        # New ones come last, since a later file may change or remove the memory that one of them repeats.
        intake = Intake(self._store, name)
        for where, draft in self._new:
            with self._tally.reporting(where):
                if self._has_twin(draft.memory):
                    self._tally.known += 1
                else:
                    intake.add(draft)
        intake.flush()
        with self._tally.reporting(name):
            writing.change(self._store, self._moves, subject=f"Follow moved notes in {name}")
        self._tally.take(intake)
        self._tally.repos[self._repo] += intake.added

    def _file(self, source: Source) -> None:
        warnings: list[str] = []
        found, origin = pieces.read(source, warnings), self._origin(source.path)
        self._tally.warnings += [f"{source.path}: {warning}" for warning in warnings]
        # By the id's suffix, since a title, and a gate, can change the rest.
        old = {card.id[-6:]: card for card in self._by_origin.get(origin, ())}
        memories = [self._draft(source, origin, piece).memory for piece in found]
        # A heading's own memory is set aside first, so that a renamed section cannot take its id.
        named = [old.pop(fresh.id[-6:], None) for fresh in memories]
        for piece, fresh, card in zip(found, memories, named, strict=True):
            card = card or _take_renamed(old, piece, fresh) or self._moved_from(fresh)
            where, fingerprint = f"{source.path}: {fresh.title}", _fingerprint(fresh)
            with self._tally.reporting(where):
                if card and (memory := self._store.load(card)):
                    self._update(memory, fresh)
                elif fingerprint in self._texts:
                    self._tally.known += 1
                else:
                    self._new.append((where, self._draft(source, origin, piece, imported=fingerprint)))
            self._texts.add(fingerprint)
        self._retire([memory for memory in map(self._store.load, old.values()) if memory], origin)

    def _draft(self, source: Source, origin: str, piece: Piece, imported: str | None = None) -> Draft:
        fields = piece.fields | {"source": source.host or "import", "origin": origin, "imported": imported}
        fields["by"] = "agent" if source.form is Form.NATIVE else None
        fields["files"] = [path for path in fields.get("paths") or () if not path.startswith("!")]
        content = piece.content
        if source.form is Form.NATIVE:
            marks = Marks(self._store.home, fields.get("session") or self._store.caller.session)
            content, fields["title"] = marks.hide(content), fields["title"] and marks.hide(fields["title"])
        # Not the title: it may change, and a forgotten memory is known by its id.
        id = new_id(piece.name or drafts.scrub(source.path.stem), f"{self._repo} {origin} {piece.name}")
        tie = bool(imported and self._store.caller.cwd)
        return drafts.new(self._store, content, type=piece.type, repo=self._repo, id=id, tie=tie, keys=fields)

    def _has_twin(self, memory: Memory) -> bool:
        """As when AGENTS.md is a copy of CLAUDE.md, or a vault has moved."""
        alike = map(self._store.load, self._folder.cards_with("digest", digest_of(memory.content)))
        return any(twin and _gist(twin) == _gist(memory) for twin in alike)

    def _moved_from(self, fresh: Memory) -> Card | None:
        """A memory whose file is gone, and which has this text, or this title and much of it."""
        for key in (digest_of(fresh.content), fresh.title):
            for card in self._orphans.get(key, ()):
                memory = None if card.id in self._claimed else self._store.load(card)
                if memory and _likeness(memory.content, fresh.content) >= _ALIKE:
                    self._claimed.add(card.id)
                    return card
        return None

    def _update(self, memory: Memory, fresh: Memory) -> None:
        fields: dict[str, Any] = {"origin": fresh.extra["origin"]}
        if _fingerprint(fresh) in (memory.extra.get("imported"), _fingerprint(memory)):
            self._tally.known += 1
        elif _is_edited(memory) or ("by" in fresh.extra and (memory.pinned or memory.enforced)):
            self._tally.edited += 1
        else:
            fields |= {"title": fresh.title, "tags": fresh.tags, "imported": _fingerprint(fresh)}
            if memory.extra.get("paths") != fresh.extra.get("paths"):
                fields["files"] = fresh.files
            # A type that the user chose stays, unless the note has come into force or gone out of it.
            type = fresh.type if memory.title != fresh.title and "observation" in (memory.type, fresh.type) else ""
            draft = drafts.revised(self._store, memory, fresh.content, type=type, **fields)
            keys = dict.fromkeys(front_matter.carried(memory.extra)) | front_matter.carried(fresh.extra)
            draft = drafts.exact(self._store, memory.store, draft.memory.key, markdown.amend(draft.data, keys), memory)
            writing.change(self._store, [draft._replace(gate="may-rewrite")])
            self._tally.updated += 1
            return
        if memory.extra.get("origin") != fields["origin"]:
            self._moves.append(drafts.revised(self._store, memory, **fields)._replace(gate="yes-or-no"))

    def _retire(self, memories: list[Memory], origin: str) -> None:
        gone = [memory for memory in memories if not _is_edited(memory) and not memory.pinned]
        writing.change(self._store, remove=gone, reason=f"No longer in {origin}.")
        forgetting.allow_return(self._store, gone)
        self._tally.removed += len(gone)

    def _origin(self, path: Path) -> str:
        """The same on every machine, where that can be."""
        root = self._store.project.root
        if root and root != self._user_home and path.is_relative_to(root):
            path = path.relative_to(root)
        elif path.is_relative_to(self._user_home):
            path = "~" / path.relative_to(self._user_home)
        return str(drafts.scrub(path.as_posix()))


def _take_renamed(old: dict[str, Card], piece: Piece, fresh: Memory) -> Card | None:
    """A section is known by its text. A note is its file's only memory, whatever path its id was made from."""
    digest = digest_of(fresh.content)
    key = next((key for key, card in old.items() if not piece.name or card.digest == digest), "")
    return old.pop(key, None)


def _fingerprint(memory: Memory) -> str:
    keys = sorted(front_matter.carried(memory.extra).items())
    return suffix(f"{memory.title}\n{memory.tags}\n{memory.content}{keys or ''}", 10)


def _gist(memory: Memory) -> tuple[object, ...]:
    return memory.title, memory.content, memory.extra.get("paths")


def _likeness(one: str, other: str) -> float:
    first, second = set(one.split()), set(other.split())
    return len(first & second) / len(first | second)


def _is_edited(memory: Memory) -> bool:
    return memory.extra.get("imported") != _fingerprint(memory)
