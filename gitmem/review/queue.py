"""Gathering what needs a person's eye in one project, its teams and `_global`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from gitmem.index.tokens import tokens
from gitmem.learn import conflicts, renames
from gitmem.learn.keeping import as_list
from gitmem.memory import mentions
from gitmem.memory.markdown import title_of
from gitmem.memory.model import PERSONAL, Card, Memory, moment
from gitmem.memory.names import new_id
from gitmem.review import actions, habits
from gitmem.review.items import KINDS, Item
from gitmem.review.pairs import are_kept_apart, pairs
from gitmem.state.injections import Repeats
from gitmem.state.prompts import Prompts
from gitmem.state.review import Dismissed
from gitmem.store import anchors
from gitmem.store.memories import Memories
from gitmem.sync import trust
from gitmem.text import count, one_line

MERGEABLE = 0.25  # the share of their words that two rules need before merging them is offered
COVERED = 0.6  # the share of a habit's words that a memory must hold to count as its rule
MAX_CROWDED = 10  # rules offered for tidying at one time, so that they bury nothing else
_MARKS = frozenset(("conflicts", "disputed", "proposed"))


def items(memories: Memories, left_out: Sequence[Card] = ()) -> list[Item]:
    """The most pressing kinds first, and each memory once. `left_out` are the rules that a session's start omits."""
    with memories.one_look():
        cards = [card for card in memories.cards() if card.type != "session" or "disputed" in card.marks]
        loaded = list(filter(None, (memories.load(card) for card in cards if card.files or is_in_doubt(card))))
        found = [item for memory in loaded for item in _concerns(memories, memory)]
        outdated = [memory for memory in loaded if memories.freshness(memory) in ("changed", "gone")]
        moves = renames.find(memories, {name for memory in outdated for name in memory.files})
        found += [_stale(memories, memory, moves) for memory in outdated]
        for source in (_team_changes, _pairs, _repeated, _habits):
            found += source(memories)
        found += islice(_crowded(memories, left_out), MAX_CROWDED)
        first: dict[tuple[str, str], Item] = {}
        for item in sorted(found, key=lambda item: KINDS.index(item.kind)):
            if not any(each and trust.muted(memories, each) for each in (item.memory, item.other)):
                first.setdefault((item.memory.store, item.memory.key), item._replace(repo=memories.repo))
    return list(first.values())


def is_in_doubt(card: Card) -> bool:
    return card.type == "belief" or not _MARKS.isdisjoint(card.marks)


def _concerns(memories: Memories, memory: Memory) -> Iterator[Item]:
    if memory.extra.get("disputed"):
        yield Item("disputed", memory, "two copies were changed in different ways; edit it to say one thing")
    if memory.store != PERSONAL:
        return
    rivals = (card for id in as_list(memory.extra.get("conflicts")) for card in memories.cards_with("id", id))
    for other in filter(None, map(memories.load, rivals)):
        claim = (
            "an agent says that it replaces"
            if other.id in as_list(memory.extra.get("replaces"))
            else "it may contradict"
        )
        if not are_kept_apart(memory, other):
            yield Item("conflict", memory, f"{claim} {other.id}", other)
    if wish := memory.extra.get("proposed"):
        yield Item("proposal", memory, f"an agent wants it {'in every project' if wish == 'global' else 'shared'}")
    if memory.type == "belief" and memory.extra.get("by"):
        yield Item("belief", memory, "an agent wrote it without your word; check any address or command in it")
    elif memory.type == "belief":
        yield Item("belief", memory, "it was inferred, and you have not confirmed it")


def _stale(memories: Memories, memory: Memory, moves: Mapping[str, renames.Move]) -> Item:
    assert memories.project.root  # Or nothing could have been checked.
    lost = anchors.losses(memory, memories.project.root)
    gone = tuple((name, moves[name].name if name in moves else "") for name, words in lost.items() if words is None)
    notes = [f"{name} seems to be {new} now" if new else f"{name} is gone" for name, new in gone]
    notes += [f"{name} no longer has {', '.join(words)}" for name, words in lost.items() if words]
    return Item("stale", memory, "; ".join(notes), gone=gone)


def _team_changes(memories: Memories) -> Iterator[Item]:
    for change in trust.changes(memories):
        reason = f"{one_line(change.author, 60) or 'someone'} {change.verb} it in the team {change.team}"
        yield Item("team", change.memory, reason, change=change)


def _pairs(memories: Memories) -> Iterator[Item]:
    dismissed = Dismissed(memories.database).all()
    for folder in memories.folders():
        for newer, older, contradicts in pairs(memories, folder):
            if contradicts:
                item = Item("conflict", newer, f"it may contradict {older.id}", older)
            else:
                item = Item("duplicate", newer, f"it says much the same as {older.id}", older)
            if item.key not in dismissed:
                yield item


def _repeated(memories: Memories) -> Iterator[Item]:
    for id, times in Repeats(memories.database).counts().items():
        for memory in filter(None, map(memories.load, memories.cards_with("id", id))):
            again = "once" if times == 1 else count(times, "time")
            yield Item("repeated", memory, f"you had to say it again {again}, although the agent had it")


def _habits(memories: Memories) -> Iterator[Item]:
    sessions = {card.session for card in memories.cards_with("role", "session") if card.repo == memories.repo}
    prompts = [prompt for prompt in Prompts(memories.database).all() if prompt.session in sessions]
    dismissed = Dismissed(memories.database).all()
    for habit in habits.find(prompts):
        if any(actions.habit_key(memories.repo, text) in dismissed for text in habit.wordings):
            continue
        words = set(tokens(habit.text))
        known = conflicts.neighbours(memories, habit.text)
        if not any(len(words.intersection(tokens(memory.content))) > COVERED * len(words) for memory in known):
            id, title = new_id(habit.text, f"{memories.repo} {habit.text}"), title_of(habit.text)
            rule = Memory(
                id=id,
                repo=memories.repo,
                type="preference",
                title=title,
                content=habit.text,
                created=moment(habit.time),
            )
            yield Item("habit", rule, f"you have typed this in {habit.sessions} sessions, and could make it a rule")


def _crowded(memories: Memories, left_out: Sequence[Card]) -> Iterator[Item]:
    dismissed = Dismissed(memories.database).all()
    for rule in filter(None, map(memories.load, left_out)):
        # A scoped rule comes with its files or commands, and needs no room at the start.
        if rule.extra.get("commands") or any(map(mentions.is_pattern, rule.files)) or rule.revision in dismissed:
            continue
        reason = f"it is one of {count(len(left_out), 'rule')} for which a session's start has no room"
        yield Item("crowded", rule, reason, _nearest_rule(memories, rule))


def _nearest_rule(memories: Memories, rule: Memory) -> Memory | None:
    words = set(tokens(rule.content))
    for other in conflicts.neighbours(memories, rule.content):
        is_beside = (other.store, other.repo, other.type) == (rule.store, rule.repo, rule.type) and other.id != rule.id
        if is_beside and conflicts.likeness(words, set(tokens(other.content))) >= MERGEABLE:
            return other
    return None
