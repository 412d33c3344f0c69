"""Gathering what needs a person's eye in one project, its teams and `_global`."""

from collections.abc import Container, Iterator, Sequence
from itertools import islice

from gitmem.index.tokens import tokens
from gitmem.learn import conflicts, renames
from gitmem.learn.keeping import with_id
from gitmem.memory.mentions import is_pattern, listed
from gitmem.memory.model import PERSONAL, Card, Memory, moment
from gitmem.review import habits
from gitmem.review.items import KINDS, Item
from gitmem.review.pairs import are_kept_apart, pairs
from gitmem.state.injections import Repeats
from gitmem.state.prompts import Prompts
from gitmem.state.review import Dismissed
from gitmem.store import anchors, drafts
from gitmem.store.memories import Memories
from gitmem.sync import trust
from gitmem.text import count, one_line

MERGEABLE = 0.25  # the share of their words that two rules need before merging them is offered
COVERED = 0.6  # the share of a habit's words that a memory must hold to count as its rule
MAX_CROWDED = 10  # rules offered for tidying at one time, so that they bury nothing else
_DOUBTS = frozenset(("conflicts", "disputed", "proposed"))


def items(memories: Memories, left_out: Sequence[Card] = ()) -> list[Item]:
    """The most pressing kinds first, and each memory once. `left_out` are the rules that a session's start omits."""
    with memories.one_look():
        dismissed = Dismissed(memories.database).all()
        cards = [card for card in memories.cards() if card.type != "session" or "disputed" in card.marks]
        in_doubt = (card for card in cards if card.type == "belief" or not _DOUBTS.isdisjoint(card.marks))
        found = [
            *(item for memory in memories.load_many(in_doubt) for item in _doubts(memories, memory)),
            *_stale(memories, [card for card in cards if card.files]),
            *_team_changes(memories),
            *(item for folder in memories.folders() for item in pairs(memories, folder) if item.key not in dismissed),
            *_repeated(memories),
            *_habits(memories, dismissed),
            *islice(_crowded(memories, left_out, dismissed), MAX_CROWDED),
        ]
        teams = tuple(store_dir.name for store_dir, _ in memories.team_places())
        first: dict[tuple[str, str], Item] = {}
        for item in sorted(found, key=lambda item: KINDS.index(item.kind)):
            if not any(each and trust.muted(memories, each) for each in (item.memory, item.other)):
                first.setdefault((item.memory.store, item.memory.key), item._replace(repo=memories.repo, teams=teams))
    return list(first.values())


def current(memories: Memories, item: Item) -> Item | None:
    """As it stands after other choices, which may have changed or removed its memories."""
    if item.kind in ("team", "habit"):
        return item
    memory, other = memories.load(item.memory.card()), item.other and memories.load(item.other.card())
    if not memory or (item.other and not other and item.kind != "crowded"):
        return None
    return item._replace(memory=memory, other=other)


def _doubts(memories: Memories, memory: Memory) -> Iterator[Item]:
    if memory.extra.get("disputed"):
        yield Item("disputed", memory, "two copies were changed in different ways; edit it to say one thing")
    if memory.store != PERSONAL:
        return
    replaced = listed(memory.extra.get("replaces"))
    for id in listed(memory.extra.get("conflicts")):
        reason = f"an agent says that it replaces {id}" if id in replaced else f"it may contradict {id}"
        for other in with_id(memories, id):
            if not are_kept_apart(memory, other):
                yield Item("conflict", memory, reason, other)
    if wish := memory.extra.get("proposed"):
        yield Item("proposal", memory, f"an agent wants it {'in every project' if wish == 'global' else 'shared'}")
    if memory.type == "belief" and memory.extra.get("by"):
        yield Item("belief", memory, "an agent wrote it without your word; check any address or command in it")
    elif memory.type == "belief":
        yield Item("belief", memory, "it was inferred, and you have not confirmed it")


def _stale(memories: Memories, cards: Sequence[Card]) -> Iterator[Item]:
    outdated = [memory for memory in memories.load_many(cards) if memories.freshness(memory) in ("changed", "gone")]
    moves = renames.find(memories, {name for memory in outdated for name in memory.files})
    for memory in outdated:
        assert memories.project.root  # Or nothing could have been checked.
        lost = anchors.losses(memory, memories.project.root)
        gone = tuple((name, moves[name].name if name in moves else "") for name in lost if lost[name] is None)
        notes = [f"{name} seems to be {new} now" if new else f"{name} is gone" for name, new in gone]
        notes += [f"{name} no longer has {', '.join(words)}" for name, words in lost.items() if words]
        yield Item("stale", memory, "; ".join(notes), gone=gone)


def _team_changes(memories: Memories) -> Iterator[Item]:
    for change in trust.changes(memories):
        reason = f"{one_line(change.author, 60) or 'someone'} {change.verb} it in the team {change.team}"
        yield Item("team", change.memory, reason, change=change)


def _repeated(memories: Memories) -> Iterator[Item]:
    for id, times in Repeats(memories.database).counts().items():
        again = "once" if times == 1 else count(times, "time")
        for memory in with_id(memories, id):
            yield Item("repeated", memory, f"you had to say it again {again}, although the agent had it")


def _habits(memories: Memories, dismissed: Container[str]) -> Iterator[Item]:
    sessions = {card.session for card in memories.cards_with("role", "session") if card.repo == memories.repo}
    for habit in habits.find([prompt for prompt in Prompts(memories.database).all() if prompt.session in sessions]):
        typed = {"created": moment(habit.time), "source": ""}
        rule = drafts.new(memories, habit.text, type="preference", seed=habit.text, tie=False, keys=typed).memory
        if any(habits.key(memories.repo, text) in dismissed for text in (rule.content, *habit.wordings)):
            continue
        words = set(tokens(habit.text))
        known = conflicts.neighbours(memories, habit.text)
        if not any(len(words.intersection(tokens(memory.content))) > COVERED * len(words) for memory in known):
            yield Item("habit", rule, f"you have typed this in {habit.sessions} sessions, and could make it a rule")


def _crowded(memories: Memories, left_out: Sequence[Card], dismissed: Container[str]) -> Iterator[Item]:
    reason = f"it is one of {count(len(left_out), 'rule')} for which a session's start has no room"
    for rule in memories.load_many(left_out):
        # A scoped rule comes with its files or commands, and needs no room at the start.
        if not (rule.commands or any(map(is_pattern, rule.files)) or rule.revision in dismissed):
            yield Item("crowded", rule, reason, _nearest_rule(memories, rule))


def _nearest_rule(memories: Memories, rule: Memory) -> Memory | None:
    words = set(tokens(rule.content))
    for other in conflicts.neighbours(memories, rule.content):
        is_beside = (other.store, other.repo, other.type) == (rule.store, rule.repo, rule.type) and other.id != rule.id
        if is_beside and conflicts.likeness(words, set(tokens(other.content))) >= MERGEABLE:
            return other
    return None
