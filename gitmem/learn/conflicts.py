"""Guessing that two statements cannot both hold. The guess labels them, and both stay."""

import re
from collections.abc import Iterable, Set
from functools import lru_cache
from typing import NamedTuple

from gitmem.index.tokens import tokens
from gitmem.learn.wording import wording
from gitmem.memory.model import Card, Memory
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.store.memories import Memories

MAX_CLAIM_CHARS = 400  # a longer text says too many things to be contradicted as a whole
MAX_NEIGHBOURS = 12
MAX_CONFLICTS = 3  # a text at odds with more than this is one of a series, such as numbered notes

# A project uses one from each line for a given purpose.
_CHOICES = """npm pnpm yarn bun
pip uv poetry pipenv pdm conda
jest vitest mocha jasmine
pytest unittest
tabs spaces
maven gradle
webpack vite rollup parcel
black ruff yapf
prettier biome
mypy pyright
docker podman
rebase squash
british american
postgres postgresql mysql mariadb sqlite mongodb dynamodb
react vue svelte angular
django flask fastapi
playwright cypress selenium
bash zsh fish powershell
vim neovim emacs vscode helix
aws gcp azure"""
RIVALS = {name: frozenset(line.split()) for line in _CHOICES.split("\n") for name in line.split()}

_WORD = re.compile(r"\w+(?:[-./:@'?=#]+\w+)*|[,;:()]|\.(?!\S)")
_ADDRESS = re.compile(r"://|@|^(?:[\w-]+\.){2,}[a-z]{2,}|\.(?:com|org|net|io|dev|app|internal|local)\b")
_NEGATION = re.compile(r"not|never|no|\w+n't|cannot|stop|avoid|without|instead|rather")
_COUNTERS = ("issue", "ticket", "pr", "step", "note", "number", "item", "bug", "task")  # "step 2" is not "step 1" anew
_FRAMING = frozenset(tokens("always use prefer want decided agreed now going forward longer anymore project moved"))


class Claim(NamedTuple):
    favoured: frozenset[str]
    rejected: frozenset[str]
    values: dict[str, set[str]]  # addresses, numbers and tools that it is for, by kind
    subject: frozenset[str]  # its terms without any such value


def likely(memories: Memories, text: str) -> list[str]:
    """The ids of the memories in view that this text may contradict."""
    return among(text, _short_neighbours(memories, text)) if len(text) <= MAX_CLAIM_CHARS else []


def any_against(memories: Memories, sentences: Iterable[str]) -> bool:
    """Whether a memory in view may contradict one of the sentences that name an address, a number or a tool."""
    claims = [sentence for sentence in sentences if _claim(sentence[:MAX_CLAIM_CHARS]).values]
    others = _short_neighbours(memories, " ".join(claims)) if claims else []
    return any(among(claim, others) for claim in claims)


def among(text: str, others: Iterable[Memory]) -> list[str]:
    found = [other.id for other in others if may_conflict(text, other.content)]
    return found if len(found) <= MAX_CONFLICTS else []


def neighbours(memories: Memories, text: str) -> list[Memory]:
    """The statements nearest in words. This is no recall, so no gate is asked."""
    return list(filter(None, map(memories.load, _nearest(memories, text))))


def makes_a_claim(card: Card) -> bool:
    """Records and lessons only tell what happened."""
    return card.type != "session" and "signature" not in card.marks


def rivals_of(text: str) -> list[str]:
    """Every tool that the text names, with its rivals."""
    words = re.findall(r"\w+", text[:MAX_CLAIM_CHARS].lower())
    return sorted({rival for word in words for rival in RIVALS.get(word, ())})


def may_conflict(one: str, other: str) -> bool:
    if max(len(one), len(other)) > MAX_CLAIM_CHARS:
        return False
    first, second = _claim(one), _claim(other)
    at_odds = _changes_a_value(first, second) or _reverses(first, second) or _swaps_a_word(first, second, one, other)
    return at_odds and wording(one) != wording(other)


def restates(line: str, statement: str, prompt: str) -> bool:
    """Whether an agent's line only puts a statement from the prompt that it answers into other words."""
    theirs, ours = _claim(line), _claim(statement)
    kept = len(ours.favoured & theirs.favoured) + len(ours.rejected & theirs.rejected)
    added = theirs.subject - ours.subject
    # A word that the user typed elsewhere in the prompt shows that the line is about that other part.
    adds_little = len(added) <= max(2, len(ours.subject) // 2) and added.isdisjoint(tokens(prompt))
    covers = kept > 0.7 * (len(ours.favoured) + len(ours.rejected))
    return covers and adds_little and theirs.values == ours.values and not may_conflict(line, statement)


def likeness(first: Set[str], second: Set[str]) -> float:
    """The share of their terms that two texts have in common."""
    return len(first & second) / len(first | second) if first or second else 0


def _nearest(memories: Memories, text: str) -> list[Card]:
    indexes = [folder.index for folder in memories.folders()]
    words = " ".join([*re.findall(r"\w+", text[:MAX_CLAIM_CHARS].lower()), *rivals_of(text)])
    query = Query(words, MAX_NEIGHBOURS, sessions=False, skip=lambda card: not makes_a_claim(card))
    return [match.card for match in ranking.search(indexes, query, None)]


def _short_neighbours(memories: Memories, text: str) -> list[Memory]:
    short = (card for card in _nearest(memories, text) if card.size <= MAX_CLAIM_CHARS)
    return list(filter(None, map(memories.load, short)))


def _changes_a_value(first: Claim, second: Claim) -> bool:
    """Another address, number or tool for the same thing."""
    for kind in first.values.keys() & second.values.keys():
        ours, theirs = first.values[kind], second.values[kind]
        if ours <= theirs or theirs <= ours:
            continue
        smaller, larger = sorted((first.subject, second.subject), key=len)
        # A bare "use npm" holds for every purpose, but a bare number is about nothing.
        if smaller <= larger and len(larger) <= 2 * len(smaller) + 2 and (smaller or kind in RIVALS):
            return True
        if likeness(smaller, larger) >= 0.7:
            return True
    return False


def _reverses(first: Claim, second: Claim) -> bool:
    """One is against most of what the other is for."""
    for against, backing in ((first, second), (second, first)):
        disputed = (against.rejected - against.favoured) & (backing.favoured - backing.rejected)
        same_matter = likeness(against.favoured | against.rejected, backing.favoured | backing.rejected) >= 0.6
        is_all_of_it = bool(disputed) and backing.favoured <= against.rejected
        if is_all_of_it or (disputed and same_matter):
            return True
    return False


def _swaps_a_word(first: Claim, second: Claim, one: str, other: str) -> bool:
    """The same sentence with another name in it, as in "we deploy on Fridays" and "we deploy on Tuesdays"."""
    ours, theirs = one.rstrip(".").split(), other.rstrip(".").split()
    swapped = [pair for pair in zip(ours, theirs, strict=False) if pair[0].lower() != pair[1].lower()]
    if len(ours) != len(theirs) or len(swapped) != 1 or first.rejected or swapped[0][0] == ours[0]:
        return False
    are_names = all(word[0].isupper() or word[0] == "`" for word in swapped[0])
    return are_names and len(first.subject & second.subject) >= 2


@lru_cache(maxsize=256)
def _claim(text: str) -> Claim:
    favoured, rejected, subject = set[str](), set[str](), set[str]()
    values: dict[str, set[str]] = {}
    against, before = False, ""
    for word in _WORD.findall(text.lower().replace("’", "'")):
        if _NEGATION.fullmatch(word):
            against = True
        elif word == "but" or not word[0].isalnum():
            against = False
        elif kind := _kind_of_value(word, before):
            (rejected if against else favoured).add(word)
            if not against:
                values.setdefault(kind, set()).add(word)
        else:
            terms = set(tokens(word)) - _FRAMING
            (rejected if against else favoured).update(terms)
            subject |= terms
        before = word
    return Claim(frozenset(favoured), frozenset(rejected), values, frozenset(subject))


def _kind_of_value(word: str, before: str) -> str:
    if word in RIVALS:
        return min(RIVALS[word])
    if _ADDRESS.search(word):
        return "address"
    return "number" if re.match(r"v?\d|\S+:\d+$", word) and before not in _COUNTERS else ""
