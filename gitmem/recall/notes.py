"""From a memory to what an agent is told of it, if it may be told at all."""

import re
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from gitmem.memory import mentions
from gitmem.memory.cautions import BY_AGENT, cautions
from gitmem.memory.model import PERSONAL, Card, Memory, digest_of
from gitmem.recall import handover
from gitmem.recall.host_files import HostFiles
from gitmem.recall.quoting import Group, Note, Section
from gitmem.recall.records import usable
from gitmem.search.query import Query
from gitmem.state.usage import Noise
from gitmem.store import searching
from gitmem.store.folder import Folder
from gitmem.store.memories import Memories
from gitmem.store.searching import Hit
from gitmem.sync import trust
from gitmem.text import one_line

Given = Collection[tuple[str, str]]  # the id and digest of what an agent's context holds already
_SUFFIX = re.compile(r".+-([a-z2-9]{6})")
_MOST_RIVALS = 3
_CHANGING_MARKS = frozenset(("branch", "conflicts"))


class Teller:
    """Serves one answer to one agent."""

    def __init__(self, memories: Memories, given: Given = ()) -> None:
        self.memories = memories
        self.given = set(given)
        self.host_files = HostFiles(memories)
        self._sources: dict[str, Memory] = {}

    @cached_property
    def folders(self) -> list[Folder]:
        return self.memories.folders()

    @cached_property
    def noise(self) -> dict[str, float]:
        """The evidence that a prompt must give for each memory that the user called noise."""
        return {id: marks.least_evidence for id, marks in Noise(self.memories.database).all().items()}

    def section(self, card: Card) -> Section:
        """Only the user's own words pass for the user's, and a team's count only once accepted."""
        if card.type == "session":
            return Section.HISTORY
        if card.store != PERSONAL:
            is_rule = card.type in ("preference", "decision") and trust.accepted(self.memories, card)
            return Section.TEAM_RULES if is_rule else Section.KNOWLEDGE
        if card.pinned or "enforce" in card.marks:
            return Section.USER_RULES
        if card.type == "preference":
            return Section.AGENT_RULES if "by" in card.marks else Section.USER_RULES
        return Section.KNOWLEDGE

    def may_tell(self, card: Card) -> bool:
        if searching.is_hidden(card) or 0 < card.expires < time.time() or self.host_files.hold_origin(card):
            return False
        return card.store == PERSONAL or not trust.muted(self.memories, card)

    def has_told(self, card: Card) -> bool:
        return (card.id, _digest(card)) in self.given

    def load(self, cards: Iterable[Card]) -> Iterator[Memory]:
        loaded = usable(self.memories, filter(self.may_tell, cards))
        return (memory for memory in loaded if not self.host_files.hold_text(memory))

    def whole(self, card: Card, why: str) -> Group:
        """Every start tells much the same, so a note that nothing outside its folder can change is made once."""
        is_plain = card.store == PERSONAL and not _follows_code(card) and _CHANGING_MARKS.isdisjoint(card.marks)
        if not is_plain or self._is_gated or self._newer_rivals(card.id):
            return [note for memory in self.load([card]) for note in self.group(memory, why)]
        folder = next(each for each in self.folders if (each.store_dir.name, each.repo) == (card.store, card.repo))
        made = folder.derived("notes", _no_notes)
        if card.key not in made and (memory := next(usable(self.memories, [card]), None)):
            made[card.key] = memory, self.note(memory, "")
        if card.key not in made or self.host_files.hold_text(made[card.key][0]):
            return []
        self._sources[card.id], note = made[card.key]
        return [note._replace(why=why)]

    def through_gates(self, topic: str, notes: Sequence[Note]) -> list[Note]:
        """For notes that no search found. `topic` is the query that the gates see."""
        hits = [Hit(self._sources[note.id], 1, "") for note in notes]
        if hits:
            hits = searching.gated(self.memories, Query(topic, len(hits)), lambda query: searching.within(query, hits))
        passed = {hit.memory.id for hit in hits}
        return [note for note in notes if note.id in passed]

    def group(self, memory: Memory, why: str, text: str = "", *, dated: bool = False) -> Group:
        """A memory and those that it seems to conflict with, the newer first. `text` is the part to show."""
        newer = self._newer_rivals(memory.id)
        older = [card for id in _conflicts(memory.card()) for card in self.memories.cards_with("id", id)]
        rivals = [*self.load(newer[:_MOST_RIVALS]), *self.load(older[:_MOST_RIVALS])]
        if not rivals:
            return [self.note(memory, why, text, dated=dated)]
        newer_ids = {card.id for card in newer}
        sides = [*(m for m in rivals if m.id in newer_ids), memory, *(m for m in rivals if m.id not in newer_ids)]
        notes = []
        for side in sides:
            note = self.note(side, why, text if side is memory else "", dated=True)
            age, other = ("newer", sides[1]) if side is sides[0] else ("older", sides[0])
            notes.append(note._replace(label=f"{note.label}, {age}; may conflict with {self.short_id(other)}"))
        return notes

    def untold(self, notes: Iterable[Note]) -> list[Note]:
        return [note for note in notes if (note.id, note.digest) not in self.given]

    def of_record(self, record: Memory, section: Section, text: str, why: str, date: str = "") -> Note:
        self._sources[record.id] = record
        label = ", ".join(filter(None, [date, *self._branch(record)]))
        is_saved = any(folder.cards_with("id", record.id) for folder in self.folders)
        return Note(record.id, self.short_id(record) if is_saved else "", section, label, text, why, digest_of(text))

    def of_handover(self, work: handover.Handover | None, why: str) -> list[Note]:
        return [self.of_record(work.record, Section.HANDOVER, work.text, why)] if work else []

    def note(self, memory: Memory, why: str, text: str = "", *, dated: bool = False) -> Note:
        card, text = memory.card(), text or memory.content
        section, self._sources[memory.id] = self.section(card), memory
        if memory.type != "session" and memory.title.rstrip("…") not in one_line(text, 300):
            text = f"{memory.title}\n{text}"
        label = [] if section.is_rules or not dated else ["finding" if memory.type == "insight" else memory.type]
        label += [f"{memory.created:%Y-%m-%d}"] if dated else []
        label += self._cautions(memory, card, section)
        return Note(memory.id, self.short_id(memory), section, ", ".join(label), text, why, _digest(card))

    def short_id(self, memory: Memory) -> str:
        suffix = _SUFFIX.fullmatch(memory.id)
        namesakes = {card.id for folder in self.folders for card in folder.cards_with("suffix", memory.id[-6:])}
        return suffix[1] if suffix and namesakes == {memory.id} else memory.id

    def _cautions(self, memory: Memory, card: Card, section: Section) -> list[str]:
        # A turn's file that was gone before the line was kept says nothing against the line.
        was_seen = "turn" not in card.marks or "anchors" in memory.extra
        freshness = self.memories.freshness(memory) if _follows_code(card) and was_seen else None
        found = cautions(memory, freshness, trust.author(self.memories, card))
        if section is Section.AGENT_RULES:  # Its heading says who wrote it.
            found = [caution for caution in found if caution != BY_AGENT]
        if card.store != PERSONAL and not trust.accepted(self.memories, card):
            found.append("someone else's note, which the user has not accepted")
        if scope := [name for name in memory.files if mentions.is_pattern(name)]:
            found.append(f"for {one_line(', '.join(scope), 120)}")
        return found + self._branch(memory)

    def _branch(self, memory: Memory) -> list[str]:
        branch = memory.extra.get("branch") and handover.unmerged(self.memories, memory)
        return [f"from the unmerged branch {one_line(branch, 60)}"] if branch else []

    def _newer_rivals(self, id: str) -> list[Card]:
        cards = (card for folder in self.folders for card in folder.cards_by(_conflicts, id))
        return sorted(cards, key=lambda card: -card.created)

    @cached_property
    def _is_gated(self) -> bool:
        return bool(self.memories.settings.hooks_for("preStore"))


def _digest(card: Card) -> str:
    """It changes with the title or the text, so that a corrected memory is told again."""
    return digest_of(f"{card.title} {card.digest}")


def _follows_code(card: Card) -> bool:
    """A learned rule lists the files of its turn, and does not go out of date with them."""
    return bool(card.files) and not (card.type == "preference" and "turn" in card.marks)


def _no_notes(cards: list[Card]) -> dict[str, tuple[Memory, Note]]:
    return {}


def _conflicts(card: Card) -> list[str]:
    return mentions.listed(card.marks.get("conflicts"))
